use dataset::{DataSet, Split, Study};

use super::*;

#[test]
#[ignore = "needs outside data"]
fn another_persons_film_is_often_warned_of_and_a_patients_own_is_not_in_outside_data() {
    const PAIRS: usize = 20;
    let (app, source) = (App::new(), DataSet::open(&outside_data::outside_data("data/nih-longitudinal")).unwrap());
    let timelines = source.timelines(Some(Split::Val));
    let timelines: Vec<_> = timelines.iter().filter(|studies| studies.len() > 1).take(PAIRS).collect();
    fs::create_dir(app.path("set")).unwrap();
    let mut set = DataSet::empty(&app.path("set"));
    for (patient, own) in timelines.iter().enumerate() {
        for (order, film) in [own[0], own[1], timelines[(patient + 1) % PAIRS][0]].into_iter().enumerate() {
            let name = format!("{patient}-{order}");
            // Each picture has a file of its own, or the archive would take it for a duplicate.
            let path = app.path(&format!("set/{name}.png"));
            let mut picture = image::open(source.folder.join(&film.image)).unwrap().into_luma8();
            picture[(0, 0)] = [order as u8].into();
            picture.save(&path).unwrap();
            set.studies.push(Study { order: Some(order as i64), ..Study::new(&patient.to_string(), &name, path) });
        }
    }
    set.write_tables().unwrap();
    app.run(0, &["import", "set"]);

    let warned = |other: usize| {
        let is_warned = |patient: &usize| {
            let [prior, current] = [0, other].map(|order| format!("{patient}-{order}"));
            app.json(0, &["compare", &prior, &current, "--force"])["warnings"].to_string().contains("different people")
        };
        (0..PAIRS).filter(is_warned).count()
    };
    let [own, strangers] = [1, 2].map(warned);
    assert!(own <= 1 && strangers >= PAIRS / 4, "{own} and {strangers} of {PAIRS}");
}
