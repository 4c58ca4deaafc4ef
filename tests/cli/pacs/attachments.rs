use super::*;

/// The window's way to measure.
fn measure(app: &App, image: i64) {
    let points = vec![[40.0, 60.0], [120.0, 90.0]];
    let length = reading::Annotation { uid: "1".into(), tool: reading::Tool::Length, points, label: "Nodule".into() };
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let options = reading::Options { data_folder: Some(app.path("data")), ..Default::default() };
        let workstation = reading::Workstation::open(options).await.unwrap();
        workstation.viewer.save_measurement(reading::ImageId(image), length).await.unwrap();
    });
}

#[test]
fn maps_and_measurements_go_beside_the_report_once_and_do_not_come_back_as_films() {
    let app = App::new();
    let orthanc = Orthanc::start(false, &[]);
    app.add_server(0, &orthanc.address(), &[], "");
    app.run(0, &["import", &app.film(3, "20250101", &[])]);
    app.run(0, &["report", "sign", CURRENT, "--findings", "Clear lungs.", "--preliminary", "--acknowledge"]);
    let send = ["pacs", "send", "pacs", CURRENT, "--maps", "--measurements"];
    says(app.error(1, &send), "nothing to send beside");

    app.run(0, &["import", &app.film(2, "20240101", &[])]);
    measure(&app, 1);
    app.sign_as_normal(CURRENT);
    let pictures = |series: &str| {
        let objects = orthanc.objects(CURRENT, "OT").into_iter();
        Vec::from_iter(objects.filter(|object| object["SeriesDescription"].as_str().unwrap().contains(series)))
    };
    app.run(0, &send);
    let (maps, measured) = (pictures("change map"), pictures("measurements"));
    assert!(!maps.is_empty() && measured.len() == 1);
    says(measured[0]["ImageComments"].clone(), "1. Nodule, ");
    assert_eq!([&measured[0]["PatientID"], &maps[0]["PatientID"]], ["7"; 2]);
    assert_ne!(measured[0]["SeriesInstanceUID"], maps[0]["SeriesInstanceUID"]);
    app.run(0, &send);
    assert_eq!((pictures("change map").len(), pictures("measurements").len()), (maps.len(), 1));

    app.run(0, &["report", "addendum", CURRENT, "A nodule after all."]);
    let follower = &app.json(0, &["pacs", "outbox", "--send"])[0];
    assert_eq!([&follower["sent"], &follower["maps"], &follower["measurements"]], [true; 3]);
    let fetched = &app.json(0, &["pacs", "fetch", "pacs", CURRENT])["fetched"][0];
    assert_eq!([&fetched["state"], &fetched["imported"]], [&json!("complete"), &json!(0)]);

    fs::create_dir(app.path("got")).unwrap();
    let (port, study) = (orthanc.dicom_port.to_string(), format!("StudyInstanceUID={CURRENT}"));
    let peers = ["-S", "-aet", "INTERVAL", "-aec", "ORTHANC", "-od", "got", "127.0.0.1", &port];
    app.tool("getscu", &[&peers[..], &["-k", "QueryRetrieveLevel=STUDY", "-k", &study]].concat());
    let got = fs::read_dir(app.path("got")).unwrap().map(|file| app.assert_valid_dicom(file.unwrap().path()));
    assert!(got.count() >= 6);
}
