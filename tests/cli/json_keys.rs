//! `json-keys-format-1.json` holds the keys that the first release printed, in order, by command and by place in the
//! output. Later versions may add keys and list entries. Never record it again: add another.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::*;

/// A `Value` would sort the keys.
#[derive(Deserialize)]
#[serde(untagged)]
enum Shape {
    Object(#[serde(deserialize_with = "fields_in_order")] Vec<(String, Shape)>),
    List(Vec<Shape>),
    Other(IgnoredAny),
}

fn fields_in_order<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, Shape)>, D::Error> {
    struct Fields;
    impl<'de> Visitor<'de> for Fields {
        type Value = Vec<(String, Shape)>;

        fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
            out.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
    deserializer.deserialize_map(Fields)
}

impl Shape {
    /// The keys of each object at `path`, in which `*` stands for every entry of a list.
    fn keys_at(&self, path: &[&str]) -> Vec<Vec<&str>> {
        match (self, path) {
            (Shape::Object(fields), []) => vec![fields.iter().map(|(key, _)| key.as_str()).collect()],
            (Shape::Object(fields), [wanted, rest @ ..]) => {
                fields.iter().filter(|(key, _)| key == wanted).flat_map(|(_, value)| value.keys_at(rest)).collect()
            }
            (Shape::List(entries), ["*", rest @ ..]) => entries.iter().flat_map(|entry| entry.keys_at(rest)).collect(),
            _ => Vec::new(),
        }
    }
}

#[test]
fn the_json_keeps_the_keys_of_format_1_in_their_order() {
    let app = App::new();
    app.import_set("ward", 2);
    let recorded = fs::read(in_repository("tests/fixtures/json-keys-format-1.json")).unwrap();
    let recorded: BTreeMap<String, BTreeMap<String, Vec<String>>> = serde_json::from_slice(&recorded).unwrap();
    assert_eq!(recorded.len(), 6);
    for (command, places) in recorded {
        let arguments: Vec<_> = command.split(' ').chain(["--json"]).collect();
        let printed: Shape = serde_json::from_slice(&app.run(0, &arguments).stdout).unwrap();
        for (place, expected) in places {
            let objects = printed.keys_at(&place.split('/').skip(1).collect::<Vec<_>>());
            let is_kept =
                |keys: &Vec<&str>| keys.iter().filter(|&key| expected.iter().any(|it| it == key)).eq(&expected);
            assert!(objects.iter().any(is_kept), "`{command}` has {objects:?} at {place:?}, not {expected:?}");
        }
    }
}
