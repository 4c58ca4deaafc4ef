// Every command that the window can call with JSON. This table is included twice: `backend.rs` runs its lines,
// and tests/window/bindings.rs makes ui/src/api/types.ts. After `=>` stands the `Topic` that a command changes.
commands! { station;
    overview() -> Overview = station.activity.overview().await;
    worklist(query: WorklistQuery) -> WorklistPage = station.patients.worklist(&query).await;
    search_reports(query: ReportQuery) -> FoundReports = station.patients.search_reports(&query).await;
    next_unread(after: Option<StudyId>) -> Option<StudyId> = station.patients.next_unread(after).await;
    set_urgent(study: StudyId, urgent: bool) -> () = station.patients.set_urgent(study, urgent).await => Studies;
    settle_corrections(study: StudyId, take: bool) -> Vec<Correction> =
        station.patients.settle_corrections(study, take).await => Studies;
    import(request: ImportRequest) -> ImportSummary = station.importer.import(request).await => Studies;
    cancel_import() -> () = { station.importer.cancel_import(); Ok(()) };
    load_demo() -> ImportSummary = station.importer.load_demo().await => Studies;

    open_study(study: StudyId) -> Hanging = station.viewer.open_study(study).await;
    hanging(study: StudyId) -> Hanging = station.viewer.hanging(study).await;
    choose_image(study: StudyId, image: Option<ImageId>) -> () =
        station.viewer.choose_image(study, image).await => Studies;
    header(image: ImageId) -> Vec<HeaderLine> = station.viewer.header(image).await;
    referral(image: ImageId) -> Referral = station.viewer.referral(image).await;
    align(prior: ImageId, current: ImageId) -> Option<Alignment> = station.viewer.align(prior, current).await;
    align_by_points(prior: ImageId, current: ImageId, points: Vec<[[f32; 2]; 2]>) -> () =
        station.viewer.align_by_points(prior, current, &points).await => Alignments;
    subtraction(prior: ImageId, current: ImageId) -> Option<Subtraction> =
        station.viewer.subtraction(prior, current).await;
    measurements(image: ImageId) -> Vec<Measurement> = station.viewer.measurements(image).await;
    measure(image: ImageId, annotation: Annotation) -> Measurement = station.viewer.measure(image, annotation).await;
    save_measurement(image: ImageId, annotation: Annotation) -> Measurement =
        station.viewer.save_measurement(image, annotation).await => Measurements;
    delete_measurement(image: ImageId, uid: String) -> () =
        station.viewer.delete_measurement(image, &uid).await => Measurements;
    proposed_lesions(image: ImageId) -> Vec<ProposedLesion> = station.viewer.proposed_lesions(image).await;
    nodule_at(image: ImageId, outline: Vec<[f64; 2]>) -> ProposedLesion = station.viewer.nodule_at(image, &outline).await;
    lesion_courses(study: StudyId) -> Vec<LesionCourse> = station.viewer.lesion_courses(study).await;
    lesion_outlines(image: ImageId) -> Vec<FindingOutlines> = station.viewer.lesion_outlines(image).await;
    save_outlines(image: ImageId, finding: TrackedFinding, polygons: Option<Vec<Vec<[f32; 2]>>>) -> () =
        station.viewer.save_outlines(image, finding, polygons).await => Measurements;
    device_courses(study: StudyId) -> Vec<DeviceCourse> = station.viewer.device_courses(study).await;

    anatomy(image: ImageId) -> Option<Anatomy> = station.inference.anatomy(image).await;
    draft(study: StudyId, options: DraftOptions) -> Draft = station.inference.draft(study, &options).await;
    latest_draft(study: StudyId) -> Option<Draft> = station.inference.latest_draft(study).await;
    is_stale(draft: DraftId) -> bool = station.inference.is_stale(draft).await;
    film_findings(study: StudyId, force: bool) -> FilmFindings = station.inference.film_findings(study, force).await;
    compare(prior: StudyId, current: StudyId, options: CompareOptions) -> Comparison =
        station.inference.compare(prior, current, &options).await;
    caption(prior: StudyId, current: StudyId, force: bool) -> Option<Caption> =
        station.inference.caption(prior, current, &CompareOptions { model: None, force }).await;
    confirm_verdict(prior: StudyId, current: StudyId, finding: TrackedFinding, verdict: Option<Verdict>) -> () =
        station.inference.confirm_verdict(prior, current, finding, verdict).await => Verdicts;
    courses(study: StudyId) -> Vec<Course> = station.inference.courses(study).await;
    prepare_next(after: StudyId) -> Option<StudyId> = station.inference.prepare_next(after).await;
    trace_courses(study: StudyId) -> Vec<Course> = station.inference.trace_courses(study).await;
    film_measures(image: ImageId) -> Option<FilmMeasures> = station.inference.film_measures(image).await;
    cancel_jobs(study: StudyId) -> () = { station.inference.cancel_jobs(study); Ok(()) };

    report(study: StudyId) -> Report = station.reports.report(study).await;
    save_report(study: StudyId, revision: u32, content: ReportContent) -> u32 =
        station.reports.save_report(study, revision, &content).await;
    review_draft(draft: DraftId, review: Review, content: ReportContent) -> ReportContent =
        station.reports.review_draft(draft, review, content).await;
    comparison_text(study: StudyId, prior: Option<StudyId>) -> String =
        station.reports.comparison_text(study, prior).await;
    standing_items(prior: StudyId, today: String) -> Vec<StandingItem> =
        station.reports.standing_items(prior, &today).await;
    check_report(study: StudyId, seen: Seen) -> Vec<Check> = station.reports.check_report(study, &seen).await;
    misspellings(text: String) -> Vec<Misspelling> = station.reports.misspellings(&text);
    check_addendum(study: StudyId, text: String, critical: Option<CriticalResult>) -> Vec<Check> =
        station.reports.check_addendum(study, &text, critical.as_ref()).await;
    sign(request: SignRequest) -> Report = station.reports.sign(request).await => Studies;
    unsigned_addendum(study: StudyId) -> Option<UnsignedAddendum> = station.reports.unsigned_addendum(study).await;
    save_unsigned_addendum(study: StudyId, addendum: Option<UnsignedAddendum>) -> () =
        station.reports.save_unsigned_addendum(study, addendum.as_ref()).await;
    hold_signature(study: StudyId, intent: Intent) -> () = station.reports.hold_signature(study, intent).await;
    release_signature(study: StudyId) -> () = station.reports.release_signature(study) => Studies;
    add_addendum(study: StudyId, text: String, critical: Option<CriticalResult>, acknowledged: bool) -> Report =
        station.reports.add_addendum(study, &text, critical, acknowledged).await => Studies;
    fetch_reports(study: StudyId) -> Vec<String> = station.pacs.fetch_reports(study).await;
    discrepancies(study: StudyId) -> Vec<String> = station.reports.discrepancies(study).await;
    revised() -> Vec<Revised> = station.reports.revised().await;
    loops(study: Option<StudyId>) -> Vec<Loop> = station.reports.loops(study, false).await;
    follow_ups_before(study: StudyId) -> Vec<Loop> = station.reports.follow_ups_before(study).await;
    record_call(study: StudyId, call: CriticalResult) -> () = station.reports.record_call(study, call).await => Studies;
    close_loop(id: LoopId, reason: String) -> () = station.reports.close_loop(id, &reason).await => Studies;
    close_follow_up_by(id: LoopId, later: StudyId) -> () =
        station.reports.close_follow_up_by(id, later).await => Studies;
    move_follow_up(id: LoopId, due: NaiveDate) -> () = station.reports.move_follow_up(id, due).await => Studies;
    export_report(study: StudyId) -> String = station.exporter.export_report(study).await;
    key_image_offers(study: StudyId) -> Vec<KeyImageOffer> = station.exporter.key_image_offers(study).await;
    printed_pages(study: StudyId) -> Vec<String> = station.exporter.printed_pages(study).await;
    export_to_file(request: ExportRequest, path: PathBuf) -> () =
        station.exporter.export_to_file(&request, &path).await;
    export_deidentified(request: DeidentifyRequest) -> Deidentified =
        station.exporter.export_deidentified(&request).await;
    templates() -> Vec<Template> = station.reports.templates().await;
    save_template(template: Template) -> () = station.reports.save_template(&template).await => Settings;
    delete_template(name: String) -> () = station.reports.delete_template(&name).await => Settings;

    pacs_servers() -> Vec<PacsServer> = station.pacs.servers().await;
    save_pacs_server(server: PacsServer, credentials: Option<PacsCredentials>) -> Option<String> =
        station.pacs.save_server(server, credentials).await => Pacs;
    remove_pacs_server(name: String) -> () = station.pacs.remove_server(&name).await => Pacs;
    test_pacs_server(name: String) -> () = station.pacs.test_server(&name).await;
    search_pacs(server: String, query: PacsQuery) -> PacsStudies = station.pacs.search(&server, query).await;
    fetch_study(server: String, uid: String) -> Fetched = station.pacs.fetch_study(&server, &uid).await => Studies;
    fetch_priors(server: String, study: StudyId) -> Priors =
        station.pacs.fetch_priors(&server, study, None).await => Studies;
    cancel_fetch(uid: String) -> () = { station.pacs.cancel_fetch(Some(&uid)); Ok(()) };
    send_report(server: String, study: StudyId, attachments: Attachments) -> Vec<OutboxEntry> =
        station.pacs.send_report(&server, study, attachments).await => Pacs;
    send_outbox() -> Vec<OutboxEntry> = station.pacs.send_outbox().await => Pacs;
    withdraw_report(server: String, study: StudyId) -> () =
        station.pacs.withdraw_report(&server, study).await => Pacs;
    receiver() -> Receiver = station.pacs.receiver().await;
    save_receiver(receiver: Receiver) -> () = station.pacs.save_receiver(receiver).await => Pacs;
    pacs_status() -> PacsStatus = station.pacs.status().await;

    hl7_status() -> Hl7Status = station.hl7.status().await;
    hl7_listener() -> Hl7Listener = station.hl7.listener().await;
    save_hl7_listener(listener: Hl7Listener) -> () = station.hl7.save_listener(listener).await => Pacs;
    hl7_destinations() -> Vec<Hl7Destination> = station.hl7.destinations().await;
    save_hl7_destination(destination: Hl7Destination) -> () = station.hl7.save_destination(destination).await => Pacs;
    remove_hl7_destination(name: String) -> () = station.hl7.remove_destination(&name).await => Pacs;
    test_hl7_destination(name: String) -> () = station.hl7.test_destination(&name).await;
    send_result(destination: String, study: StudyId) -> Vec<OutboxEntry> =
        station.hl7.send_result(&destination, study).await => Pacs;
    withdraw_results(destination: String, study: StudyId) -> () =
        station.hl7.withdraw_results(&destination, study).await => Pacs;
    orders(query: OrderQuery) -> Orders = station.hl7.orders(&query).await;
    match_order(order: OrderId, study: StudyId, same_patient: bool) -> () =
        station.hl7.match_order(order, study, same_patient).await => Studies;
    part_order(order: OrderId, study: StudyId) -> () = station.hl7.part_order(order, study).await => Studies;
    delete_order(order: OrderId) -> () = station.hl7.delete_order(order).await => Studies;
    patient_updates() -> Vec<PatientUpdate> = station.hl7.patient_updates().await;
    settle_patient_update(update: UpdateId, take: bool) -> () =
        station.hl7.settle_patient_update(update, take).await => Studies;

    settings() -> Settings = station.preferences.settings().await;
    save_settings(settings: Settings) -> () = station.preferences.save_settings(&settings).await => Settings;
    habits() -> Habits = station.habits.get().await;
    save_habits(habits: Habits) -> () = station.habits.save(&habits).await => Settings;
    export_macros(path: PathBuf) -> () = station.habits.export_macros(&path).await;
    import_macros(path: PathBuf) -> () = station.habits.import_macros(&path).await => Settings;
    choose_data_folder(folder: PathBuf) -> () = station.preferences.choose_data_folder(&folder);
    models() -> Vec<Model> = station.models.list().await.map_err(Into::into);
    model_offers() -> Vec<ModelOffer> = station.models.offers().await.map_err(Into::into);
    open_terms(offer: String) -> () = station.models.open_terms(&offer).map_err(Into::into);
    add_model(source: PathBuf) -> Model = station.models.add(&source).await.map_err(Into::into) => Settings;
    use_model(name: String) -> () = station.models.choose(&name).await.map_err(Into::into) => Settings;
    remove_model(name: String) -> () = station.models.remove(&name).await.map_err(Into::into) => Settings;
    draft_uptake() -> Vec<DraftUptake> = station.learning.draft_uptake().await;
    training_data(role: ModelRole, accepted: bool) -> TrainingData =
        station.learning.training_data(role, accepted).await;
    start_training(request: TrainingRequest) -> () = station.learning.start_training(request).await => Settings;
    training_run() -> Option<TrainingRun> = Ok(station.learning.training_run());
    cancel_training() -> () = { station.learning.cancel_training(); Ok(()) };
    staff() -> Staff = station.reader.staff().await;
    save_account(account: Account) -> () = station.reader.save_account(&account).await => Settings;
    audit_log(filter: AuditFilter, offset: u32, limit: u32) -> Vec<AuditEntry> =
        station.audit_log.entries(&filter, offset, limit).await;
    export_audit_log(filter: AuditFilter, path: PathBuf) -> u32 = station.audit_log.export(&filter, &path).await;
    merge_patients(from: PatientId, into: PatientId) -> () =
        station.patients.merge_patients(from, into).await => Studies;
    unmerge_patient(patient: PatientId) -> Vec<StudyId> = station.patients.unmerge_patient(patient).await => Studies;
    delete_patient(patient: PatientId) -> () = station.patients.delete_patient(patient).await => Studies;
}
