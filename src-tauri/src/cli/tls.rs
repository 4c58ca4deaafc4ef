//! The flags of every connection that can be encrypted.

use reading::Tls;

#[derive(clap::Args)]
#[command(next_help_heading = "TLS")]
pub struct Flags {
    /// Encrypt the connection; each flag below implies it
    #[arg(long)]
    tls: bool,
    /// Trust only this PEM file: the other side's very certificate, or its authority [a server's default: the system's
    /// authorities; a sender's: no certificate is asked for]
    #[arg(long, value_name = "FILE")]
    certificate: Option<String>,
    /// Show the other side this PEM certificate
    #[arg(long, value_name = "FILE")]
    own_certificate: Option<String>,
    /// Its unencrypted private key, unless that is in the same file
    #[arg(long, value_name = "FILE")]
    own_key: Option<String>,
}

impl Flags {
    /// What is not given stays as it was. A new certificate does not keep the old one's key.
    pub fn over(self, before: Tls) -> Tls {
        Tls {
            tls: self.tls || before.tls,
            certificate: self.certificate.or(before.certificate),
            own_key: self.own_key.or(before.own_key.filter(|_| self.own_certificate.is_none())),
            own_certificate: self.own_certificate.or(before.own_certificate),
        }
    }
}
