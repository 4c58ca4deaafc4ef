use super::*;

#[tokio::test]
async fn an_image_that_was_seen_to_be_no_frontal_view_gives_way_whatever_its_header_says() {
    use SeenView::*;
    let archive = Scratch::new().await;
    // In the order of import: the header's view, the seen view and the place at which the image should hang.
    let films = [
        (Some("LL"), None, 7),
        (Some("LL"), Some(Frontal), 8),
        (None, Some(Other), 5),
        (None, Some(Lateral), 6),
        (None, None, 3),
        (Some("OBLIQUE"), Some(Frontal), 1),
        (None, Some(Frontal), 2),
        (Some("AP"), Some(Lateral), 4),
        (Some("PA"), Some(Frontal), 0),
    ];
    for (view, _, place) in films {
        let file = archive.store().stage(format!("pixels {place}").into()).unwrap();
        let (view, lateral) = (view.map(str::to_owned), view == Some("LL"));
        let image = ImageDetails { view, lateral, width: place, ..ImageDetails::default() };
        let origin = Origin::Dicom { instance_uid: Some(format!("1.{place}")), clues: Clues::default() };
        let new = NewImage { identity: person("7", ""), study: study("a"), image, origin, file };
        assert!(matches!(archive.file_image(new).await.unwrap(), Filed::Added { .. }));
    }
    let study = archive.studies_with_uid("a").await.unwrap().remove(0).study;
    for image in archive.studies_of(study.patient).await.unwrap().1 {
        if let Some((_, Some(seen), _)) = films.iter().find(|(.., place)| *place == image.details.width) {
            archive.set_seen_view(image.id, *seen).await.unwrap();
        }
    }
    archive.sign(study.id, "Clear.", Stage::Final).await;

    for images in [archive.studies_of(study.patient).await.unwrap().1, archive.teaching().await.unwrap().images] {
        assert_eq!(Vec::from_iter(images.iter().map(|image| image.details.width)), Vec::from_iter(0..9));
    }
}

#[tokio::test]
async fn a_seen_view_counts_as_a_change_only_when_it_is_one() {
    let archive = Scratch::new().await;
    let study = archive.add(&person("7", ""), "a").await;
    let image = archive.studies_of(study.patient).await.unwrap().1.remove(0);
    assert_eq!(image.seen_view, None);
    let before = archive.change_count().await.unwrap();
    for (view, changes) in [(SeenView::Frontal, 1), (SeenView::Frontal, 1), (SeenView::Other, 2)] {
        archive.set_seen_view(image.id, view).await.unwrap();
        assert_eq!(archive.image(image.id).await.unwrap().seen_view, Some(view));
        assert_eq!(archive.change_count().await.unwrap() - before, changes);
    }
    assert!(matches!(archive.set_seen_view(ImageId(99), SeenView::Other).await, Err(Error::NotFound(_))));
}
