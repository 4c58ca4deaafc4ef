use super::*;

#[tokio::test]
async fn a_result_is_kept_by_its_kind_its_images_in_order_and_its_model() {
    const ANOTHER_OF_TWO: ResultKind<String, 2> = ResultKind::named("another");
    let archive = Scratch::new().await;
    for uid in ["a", "b"] {
        archive.add(&person("7", ""), uid).await;
    }
    let [a, b] = ["a", "b"].map(|uid| FileHash::of(format!("pixels of {uid}").as_bytes()));
    let keys = || {
        [
            OF_ONE.of([&a], "m"),
            OF_TWO.of([&a, &a], "m"),
            OF_TWO.of([&a, &b], "m"),
            OF_TWO.of([&b, &a], "m"),
            OF_TWO.of([&a, &b], "other"),
            ANOTHER_OF_TWO.of([&a, &b], "m"),
        ]
    };
    for round in ["first", "second"] {
        for (index, key) in keys().into_iter().enumerate() {
            archive.add_result(key, &format!("{round} {index}")).await.unwrap();
        }
    }
    for (index, key) in keys().into_iter().enumerate() {
        assert_eq!(archive.result(key).await.unwrap(), Some(format!("first {index}")));
    }
    assert_eq!(archive.result(OF_ONE.of([&b], "m")).await.unwrap(), None);
}
