//! The window's TypeScript types, and the constants that it shares, are generated from Rust. `UPDATE_BINDINGS=1` rewrites them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use chrono::NaiveDate;
use reading::patterns::{PROMPT, RUNS_ON};
use reading::*;
use ts_rs::{Config, TS, TypeVisitor};

/// The declarations of every named type reached so far.
#[derive(Default)]
struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl Declarations {
    fn name<T: TS + 'static>(&mut self) -> String {
        self.visit::<T>();
        T::name(&self.config)
    }
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        T::visit_generics(self);
        if T::output_path().is_some() {
            let declaration = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
            if self.by_name.insert(T::ident(&self.config), declaration).is_none() {
                T::visit_dependencies(self);
            }
        }
    }
}

macro_rules! commands {
    ($station:ident; $($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $call:expr $(=> $topic:ident)?;)*) => {
        fn signatures(types: &mut Declarations) -> Vec<String> {
            vec![$({
                let arguments: &[String] = &[$(format!("{}: {}", stringify!($argument), types.name::<$type>())),*];
                let arguments =
                    if arguments.is_empty() { "undefined".into() } else { format!("{{ {} }}", arguments.join(", ")) };
                format!("  {}: {{ args: {arguments}, result: {} }},\n", stringify!($name), types.name::<$result>())
            }),*]
        }
    };
}

include!("../../src-tauri/src/desktop/commands.rs");

fn typescript() -> String {
    let mut types = Declarations::default();
    let commands = signatures(&mut types).concat();
    types.visit::<Display>();
    types.visit::<Event>();
    types.visit::<Failure>();
    let declarations = types.by_name.into_values().collect::<Vec<_>>().join("\n");
    let statuses = [Status::Unread, Status::Draft, Status::Preliminary, Status::Final, Status::Addended];
    let finals = serde_json::json!(Vec::from_iter(statuses.into_iter().filter(|status| status.is_final())));
    let text = format!(
        "// Generated from Rust by `UPDATE_BINDINGS=1 cargo test --test bindings`.\n\n\
         export type Commands = {{\n{commands}}};\n\n\
         export const PROMPT = new RegExp({PROMPT:?});\nexport const RUNS_ON = new RegExp({RUNS_ON:?});\n\
         export const FINAL: Status[] = {finals};\nexport const MAP_THRESHOLD = {MAP_THRESHOLD};\n\n{declarations}"
    );
    text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

#[test]
fn the_committed_typescript_types_match_rust() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("ui/src/api/types.ts");
    if env::var_os("UPDATE_BINDINGS").is_some() {
        fs::write(&path, typescript()).unwrap();
    }
    let current = fs::read_to_string(&path).unwrap() == typescript();
    assert!(current, "{} is out of date. Run `UPDATE_BINDINGS=1 cargo test --test bindings`.", path.display());
}
