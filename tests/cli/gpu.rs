//! The package's two programs, with stand-ins for NVIDIA's driver and for the program with CUDA.

use std::os::unix::fs::PermissionsExt;

use super::*;

struct Package(App);

impl Package {
    fn new() -> Package {
        // Beside the build, so that the program can be linked there and need not be copied.
        let app = App { root: TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap() };
        fs::hard_link(env!("CARGO_BIN_EXE_app"), app.path("app")).unwrap();
        fs::create_dir(app.path("data")).unwrap();
        Package(app)
    }

    fn install_driver(&self, status: u32, version: u32) {
        let source = format!("int cuDriverGetVersion(int *version) {{ *version = {version}; return {status}; }}");
        fs::write(self.0.path("driver.c"), source).unwrap();
        expect(0, self.0.program("cc").args(["-shared", "-o", "libcuda.so.1", "driver.c"]));
    }

    fn install_companion(&self, on_version: &str) {
        let script =
            format!("#!/bin/sh\n[ \"$1\" != --version ] || {{ {on_version}; exit; }}\nprintf '%s|' \"$@\"\nexit 7\n");
        // Written by another process: one of ours might be forked with the file still open, and could then not run it.
        expect(0, self.0.program("sh").args(["-c", "printf %s \"$0\" >app-cuda", &script]));
        fs::set_permissions(self.0.path("app-cuda"), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn run(&self, status: i32, arguments: &[&str]) -> String {
        let mut command = self.0.program(self.0.path("app").to_str().unwrap());
        let output = expect(status, command.args(arguments).env("LD_LIBRARY_PATH", self.0.root.path()));
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    #[track_caller]
    fn stays_on_the_cpu(&self, reason: &str) {
        for (status, device, opening) in
            [(0, "auto", "run on the CPU ("), (1, "cuda", "Cannot use the device cuda:0: ")]
        {
            let said = self.run(status, &["doctor", "--device", device]);
            assert!(said.contains(&format!("{opening}{reason}")), "{said}");
        }
    }
}

const SAME_VERSION: &str = concat!("echo app ", env!("CARGO_PKG_VERSION"));

#[test]
fn where_cuda_cannot_run_the_program_stays_on_the_cpu_and_says_why() {
    let package = Package::new();
    // As the stub of NVIDIA's toolkit answers. It also hides any real driver.
    package.install_driver(34, 0);
    package.stays_on_the_cpu("no NVIDIA driver is installed");
    package.install_driver(0, 12_040);
    package.stays_on_the_cpu("an NVIDIA driver is installed, but this build has no CUDA support");
    package.install_companion(SAME_VERSION);
    package.stays_on_the_cpu("NVIDIA's driver serves only CUDA 12.4; update it");
    package.install_driver(0, 13_000);
    package.install_companion("echo no libcublas >&2; false");
    package.stays_on_the_cpu("app-cuda does not start: exit status: 1 no libcublas");
    package.install_companion("echo app 0.0.1");
    package.stays_on_the_cpu("app-cuda is of another version");
}

#[test]
fn a_command_that_runs_models_is_handed_to_the_program_with_cuda() {
    let package = Package::new();
    package.install_driver(0, 13_010);
    package.install_companion(SAME_VERSION);
    assert_eq!(package.run(7, &["draft", "a study", "--json"]), "draft|a study|--json|");
    assert_eq!(package.run(7, &[]), "|");
    assert!(package.run(0, &["--device", "cpu", "doctor"]).contains("run on the CPU."));
    package.run(0, &["dataset", "phantoms", "--out", "set", "--patients", "1", "--size", "64"]);
}
