// Generated from Rust by `UPDATE_BINDINGS=1 cargo test --test bindings`.

export type Commands = {
  overview: { args: undefined, result: Overview },
  worklist: { args: { query: WorklistQuery }, result: WorklistPage },
  search_reports: { args: { query: ReportQuery }, result: FoundReports },
  next_unread: { args: { after: StudyId | null }, result: StudyId | null },
  set_urgent: { args: { study: StudyId, urgent: boolean }, result: null },
  settle_corrections: { args: { study: StudyId, take: boolean }, result: Array<Correction> },
  import: { args: { request: ImportRequest }, result: ImportSummary },
  cancel_import: { args: undefined, result: null },
  load_demo: { args: undefined, result: ImportSummary },
  open_study: { args: { study: StudyId }, result: Hanging },
  hanging: { args: { study: StudyId }, result: Hanging },
  choose_image: { args: { study: StudyId, image: ImageId | null }, result: null },
  header: { args: { image: ImageId }, result: Array<HeaderLine> },
  referral: { args: { image: ImageId }, result: Referral },
  align: { args: { prior: ImageId, current: ImageId }, result: Alignment | null },
  align_by_points: { args: { prior: ImageId, current: ImageId, points: Array<[[number, number], [number, number]]> }, result: null },
  subtraction: { args: { prior: ImageId, current: ImageId }, result: Subtraction | null },
  measurements: { args: { image: ImageId }, result: Array<Measurement> },
  measure: { args: { image: ImageId, annotation: Annotation }, result: Measurement },
  save_measurement: { args: { image: ImageId, annotation: Annotation }, result: Measurement },
  delete_measurement: { args: { image: ImageId, uid: string }, result: null },
  proposed_lesions: { args: { image: ImageId }, result: Array<ProposedLesion> },
  nodule_at: { args: { image: ImageId, outline: Array<[number, number]> }, result: ProposedLesion },
  lesion_courses: { args: { study: StudyId }, result: Array<LesionCourse> },
  lesion_outlines: { args: { image: ImageId }, result: Array<FindingOutlines> },
  save_outlines: { args: { image: ImageId, finding: TrackedFinding, polygons: Array<Array<[number, number]>> | null }, result: null },
  device_courses: { args: { study: StudyId }, result: Array<DeviceCourse> },
  anatomy: { args: { image: ImageId }, result: Anatomy | null },
  draft: { args: { study: StudyId, options: DraftOptions }, result: Draft },
  latest_draft: { args: { study: StudyId }, result: Draft | null },
  is_stale: { args: { draft: DraftId }, result: boolean },
  film_findings: { args: { study: StudyId, force: boolean }, result: FilmFindings },
  compare: { args: { prior: StudyId, current: StudyId, options: CompareOptions }, result: Comparison },
  caption: { args: { prior: StudyId, current: StudyId, force: boolean }, result: Caption | null },
  confirm_verdict: { args: { prior: StudyId, current: StudyId, finding: TrackedFinding, verdict: Verdict | null }, result: null },
  courses: { args: { study: StudyId }, result: Array<Course> },
  prepare_next: { args: { after: StudyId }, result: StudyId | null },
  trace_courses: { args: { study: StudyId }, result: Array<Course> },
  film_measures: { args: { image: ImageId }, result: FilmMeasures | null },
  cancel_jobs: { args: { study: StudyId }, result: null },
  report: { args: { study: StudyId }, result: Report },
  save_report: { args: { study: StudyId, revision: number, content: ReportContent }, result: number },
  review_draft: { args: { draft: DraftId, review: Review, content: ReportContent }, result: ReportContent },
  comparison_text: { args: { study: StudyId, prior: StudyId | null }, result: string },
  standing_items: { args: { prior: StudyId, today: string }, result: Array<StandingItem> },
  check_report: { args: { study: StudyId, seen: Seen }, result: Array<Check> },
  misspellings: { args: { text: string }, result: Array<Misspelling> },
  check_addendum: { args: { study: StudyId, text: string, critical: CriticalResult | null }, result: Array<Check> },
  sign: { args: { request: SignRequest }, result: Report },
  unsigned_addendum: { args: { study: StudyId }, result: UnsignedAddendum | null },
  save_unsigned_addendum: { args: { study: StudyId, addendum: UnsignedAddendum | null }, result: null },
  hold_signature: { args: { study: StudyId, intent: Intent }, result: null },
  release_signature: { args: { study: StudyId }, result: null },
  add_addendum: { args: { study: StudyId, text: string, critical: CriticalResult | null, acknowledged: boolean }, result: Report },
  fetch_reports: { args: { study: StudyId }, result: Array<string> },
  discrepancies: { args: { study: StudyId }, result: Array<string> },
  revised: { args: undefined, result: Array<Revised> },
  loops: { args: { study: StudyId | null }, result: Array<Loop> },
  follow_ups_before: { args: { study: StudyId }, result: Array<Loop> },
  record_call: { args: { study: StudyId, call: CriticalResult }, result: null },
  close_loop: { args: { id: LoopId, reason: string }, result: null },
  close_follow_up_by: { args: { id: LoopId, later: StudyId }, result: null },
  move_follow_up: { args: { id: LoopId, due: string }, result: null },
  export_report: { args: { study: StudyId }, result: string },
  key_image_offers: { args: { study: StudyId }, result: Array<KeyImageOffer> },
  printed_pages: { args: { study: StudyId }, result: Array<string> },
  export_to_file: { args: { request: ExportRequest, path: string }, result: null },
  export_deidentified: { args: { request: DeidentifyRequest }, result: Deidentified },
  templates: { args: undefined, result: Array<Template> },
  save_template: { args: { template: Template }, result: null },
  delete_template: { args: { name: string }, result: null },
  pacs_servers: { args: undefined, result: Array<PacsServer> },
  save_pacs_server: { args: { server: PacsServer, credentials: PacsCredentials | null }, result: string | null },
  remove_pacs_server: { args: { name: string }, result: null },
  test_pacs_server: { args: { name: string }, result: null },
  search_pacs: { args: { server: string, query: PacsQuery }, result: PacsStudies },
  fetch_study: { args: { server: string, uid: string }, result: Fetched },
  fetch_priors: { args: { server: string, study: StudyId }, result: Priors },
  cancel_fetch: { args: { uid: string }, result: null },
  send_report: { args: { server: string, study: StudyId, attachments: Attachments }, result: Array<OutboxEntry> },
  send_outbox: { args: undefined, result: Array<OutboxEntry> },
  withdraw_report: { args: { server: string, study: StudyId }, result: null },
  receiver: { args: undefined, result: Receiver },
  save_receiver: { args: { receiver: Receiver }, result: null },
  pacs_status: { args: undefined, result: PacsStatus },
  hl7_status: { args: undefined, result: Hl7Status },
  hl7_listener: { args: undefined, result: Hl7Listener },
  save_hl7_listener: { args: { listener: Hl7Listener }, result: null },
  hl7_destinations: { args: undefined, result: Array<Hl7Destination> },
  save_hl7_destination: { args: { destination: Hl7Destination }, result: null },
  remove_hl7_destination: { args: { name: string }, result: null },
  test_hl7_destination: { args: { name: string }, result: null },
  send_result: { args: { destination: string, study: StudyId }, result: Array<OutboxEntry> },
  withdraw_results: { args: { destination: string, study: StudyId }, result: null },
  orders: { args: { query: OrderQuery }, result: Orders },
  match_order: { args: { order: OrderId, study: StudyId, same_patient: boolean }, result: null },
  part_order: { args: { order: OrderId, study: StudyId }, result: null },
  delete_order: { args: { order: OrderId }, result: null },
  patient_updates: { args: undefined, result: Array<PatientUpdate> },
  settle_patient_update: { args: { update: UpdateId, take: boolean }, result: null },
  settings: { args: undefined, result: Settings },
  save_settings: { args: { settings: Settings }, result: null },
  habits: { args: undefined, result: Habits },
  save_habits: { args: { habits: Habits }, result: null },
  export_macros: { args: { path: string }, result: null },
  import_macros: { args: { path: string }, result: null },
  choose_data_folder: { args: { folder: string }, result: null },
  models: { args: undefined, result: Array<Model> },
  model_offers: { args: undefined, result: Array<ModelOffer> },
  open_terms: { args: { offer: string }, result: null },
  add_model: { args: { source: string }, result: Model },
  use_model: { args: { name: string }, result: null },
  remove_model: { args: { name: string }, result: null },
  draft_uptake: { args: undefined, result: Array<DraftUptake> },
  training_data: { args: { role: ModelRole, accepted: boolean }, result: TrainingData },
  start_training: { args: { request: TrainingRequest }, result: null },
  training_run: { args: undefined, result: TrainingRun | null },
  cancel_training: { args: undefined, result: null },
  staff: { args: undefined, result: Staff },
  save_account: { args: { account: Account }, result: null },
  audit_log: { args: { filter: AuditFilter, offset: number, limit: number }, result: Array<AuditEntry> },
  export_audit_log: { args: { filter: AuditFilter, path: string }, result: number },
  merge_patients: { args: { from: PatientId, into: PatientId }, result: null },
  unmerge_patient: { args: { patient: PatientId }, result: Array<StudyId> },
  delete_patient: { args: { patient: PatientId }, result: null },
};

export const PROMPT = new RegExp("\\[[^\\[\\]\\n]*\\]");
export const RUNS_ON = new RegExp("(^|\\n)[^:\\n]*[.!?][^\\S\\n]*$");
export const FINAL: Status[] = ["final","addended"];
export const MAP_THRESHOLD = 0.5;

export type Account = {
/**
 * As the operating system calls it.
 */
account: string,
/**
 * Signs reports and stands in the audit log.
 */
name: string, role: Role | null, };

export type Action = "viewed" | "searched_reports" | "drafted" | "confirmed_verdict" | "signed_preliminary" | "signed" | "addended" | "exported" | "trained" | "ordered" | "changed_order" | "cancelled_order" | "matched_order" | "parted_order" | "deleted_order" | "updated_patient" | "dismissed_update" | "fetched" | "sent" | "changed_account" | "dismissed_call" | "closed_follow_up" | "moved_follow_up" | "exported_audit_log" | "merged" | "unmerged" | "deleted" | "backed_up" | "corrected" | "dismissed_correction" | "chose_image" | "rebuilt";

export type Addendum = { text: string, author: string,
/**
 * The operating system's account under which it was signed here.
 */
account: string | null, at: string, };

/**
 * Where the same anatomy lies on two images. Each field is rows of points on one image, laid corner to corner over
 * the other, and all points are `[x, y]` fractions.
 */
export type Alignment = { to_prior: Array<Array<[number, number]>>, to_current: Array<Array<[number, number]>>,
/**
 * The reader's, each on the prior and then on the current image. An automatic alignment has none.
 */
points: Array<[[number, number], [number, number]]>, };

/**
 * Sight's outlines on one image, as polygons of `[x, y]` fractions. One that was not found is empty.
 */
export type Anatomy = { right_lung: Array<[number, number]>, left_lung: Array<[number, number]>, heart: Array<[number, number]>,
/**
 * A proposal. It is stored, and so printed, only once the reader has moved or taken it.
 */
ratio: Measurement | null, };

/**
 * What the reader drew on an image.
 */
export type Annotation = {
/**
 * Chosen by the caller, unique within the image. Saving it again replaces the annotation.
 */
uid: string, tool: Tool,
/**
 * `[x, y]` in pixels of the image as it hangs.
 */
points: Array<[number, number]>, label: string, };

/**
 * What goes to a server beside a report.
 */
export type Attachments = {
/**
 * The maps of what has changed since the latest prior.
 */
maps: boolean,
/**
 * Each image that was measured on, with its marks.
 */
measurements: boolean, };

/**
 * Holds patients' IDs and not their names, since it outlives a deleted patient.
 */
export type AuditEntry = { at: string, actor: string,
/**
 * The operating system's. Entries of earlier releases have none.
 */
account: string | null, action: Action, patient_identifier: string | null, study_uid: string | null,
/**
 * What a correction changed, or which image was chosen.
 */
detail: string | null, };

/**
 * What is empty narrows nothing.
 */
export type AuditFilter = {
/**
 * A whole Patient ID. The IDs that have been merged with it count too.
 */
patient: string,
/**
 * A part of the reader's name, or the account.
 */
reader: string,
/**
 * The first and the last day, by this computer's clock.
 */
from: string | null, to: string | null, };

export type Authentication = "none" | "basic" | "bearer";

/**
 * The model that a new one would replace, scored on the same patients.
 */
export type Baseline = { model: string, patients: number, scores: Array<ModelScore>,
/**
 * Models of earlier releases have none.
 */
rivalry?: ModelComparison, };

export type BodyPart = "right_lung" | "left_lung" | "heart";

export type ByProgression<T> = { improved: T, stable: T, worsened: T, };

/**
 * A language model's words on what changed.
 */
export type Caption = { text: string, model: string,
/**
 * What the plan has against its sentences, and the changes that it leaves out.
 */
objections: Array<string>, };

/**
 * A device or a finding of the prior report, which the reader has settled.
 */
export type Carried = { prior: StudyId, words: string, outcome: CarriedOutcome, };

export type CarriedOutcome = "unchanged" | "gone" | "edited";

export type Check = { kind: CheckKind, message: string,
/**
 * A reader who has seen it may sign all the same.
 */
overridable: boolean,
/**
 * What signing all the same leaves to be done.
 */
opens?: Duty, };

export type CheckKind = "empty" | "stale_draft" | "unfilled_prompt" | "side_conflict" | "comparison_without_prior" | "disagrees_with_verdict" | "contradiction" | "critical_untold" | "dropped_from_prior" | "changed_sides" | "withdrawn_film" | "undone_merge" | "empty_impression" | "image_not_shown" | "stale_measurement" | "misspelling" | "discrepancy" | "reported_elsewhere" | "follow_up";

export type CompareOptions = {
/**
 * A folder or an installed model's name, in place of the one in use.
 */
model: string | null,
/**
 * Overrides the image guards.
 */
force: boolean, };

export type Comparison = { prior: StudyId, current: StudyId,
/**
 * The images that the maps lie on.
 */
prior_image: ImageId, current_image: ImageId, model: string, findings: Array<FindingChange>,
/**
 * The plan that the draft follows too, against this prior.
 */
plan: Array<PlanRow>,
/**
 * One for each row that the model of change judges, the strongest change first.
 */
maps: Array<OfferedMap>, not_assessed: NotAssessed, warnings: Array<Warning>, };

export type Correctable = "date" | "time" | "order" | "report" | "header";

/**
 * Something that a study was sent again with, and that waits to be taken or dismissed.
 */
export type Correction = { study: StudyId, study_uid: string, what: Correctable, stored: string, resent: string, };

export type Course = { finding: string,
/**
 * Oldest first. Studies that have not been compared yet are left out.
 */
points: Array<CoursePoint>, };

export type CoursePoint = { study: StudyId,
/**
 * The share of the chest that the finding's outlines are expected to cover in that study.
 */
coverage: number,
/**
 * Against the study's latest prior, the reader's verdict before the model's. `None` for the first study.
 */
verdict: Verdict | null, confirmed: boolean, };

/**
 * Who was told of a critical result, when and how.
 */
export type CriticalResult = { told: string, at: string, means: Means | null,
/**
 * They repeated the result to the reader.
 */
read_back: boolean, };

export type Deidentified = { patients: number, studies: number, images: number,
/**
 * Those of the images in which text was found.
 */
blacked_out: number, reports: number, left_out: Array<LeftOut>,
/**
 * What must be looked through before the data set is shared.
 */
warnings: Array<string>, };

export type DeidentifyRequest = { patients: Array<PatientId>,
/**
 * New or empty.
 */
folder: string,
/**
 * Whether to include the text of final reports.
 */
reports: boolean, };

/**
 * One tube, line or other device, as the patient's signed reports tell of it.
 */
export type DeviceCourse = { name: string,
/**
 * Oldest first. A study without a signed report has none.
 */
points: Array<DevicePoint>, };

export type DevicePoint = { study: StudyId, state: DeviceState, };

export type DeviceState = "present" | "unmentioned" | "gone";

export type Display = { width: number, height: number,
/**
 * How many stored pixels, across and down, each value stands for.
 */
step: number,
/**
 * A pixel's height over its width.
 */
pixel_aspect: number,
/**
 * Never empty. The first gives the default display.
 */
windows: Array<WindowPreset>,
/**
 * `None` where nothing says which way the patient stands.
 */
edges: Edges | null,
/**
 * It is stored mirrored or rotated, and was turned as its header says.
 */
rehung: boolean, };

/**
 * An earlier study under the patient's ID that is not on their timeline.
 */
export type DoubtfulPrior = { study_uid: string, date: string | null, reason: string, };

export type Draft = { id: DraftId, study: StudyId, model: string,
/**
 * The earlier studies it read, oldest first.
 */
history: Array<StudyId>,
/**
 * Findings, then impression.
 */
sentences: Array<DraftSentence>,
/**
 * The history or the patient's identity has changed since.
 */
stale: boolean, warnings: Array<Warning>, };

/**
 * The archive's own key, never reused.
 */
export type DraftId = number;

export type DraftOptions = {
/**
 * A folder or an installed model's name, in place of the one in use.
 */
model: string | null, no_history: boolean,
/**
 * Overrides the image guards.
 */
force: boolean, };

export type DraftSentence = { section: Section, text: string,
/**
 * Of a sentence that follows a plan, the probability that it is true; of any other, that of its least likely token.
 */
confidence: number, unsure: boolean,
/**
 * Accept-all must leave it out: a starter model's reassurance, or a sentence that the plan objects to.
 */
accept_singly: boolean,
/**
 * The decoder could not word it, so it stands in the plan's own words.
 */
plain: boolean,
/**
 * What the plan has against a sentence that was written without it. The last one also answers for what is left out.
 */
objections: Array<string>,
/**
 * One that is present or has resolved.
 */
finding: string | null, side: string | null, zone: string | null, change: string | null,
/**
 * Polygons of `[x, y]` fractions of the study's image.
 */
region: Array<Array<[number, number]>>,
/**
 * The same in terms of anatomy, which hold on any other film of the patient.
 */
places: Array<Place>, };

/**
 * What readers made of one model's drafts, over the reports that they went on to sign as final.
 */
export type DraftUptake = { model: string, drafts: number, sentences: number,
/**
 * Those that stand in the report word for word.
 */
kept: number, };

/**
 * What a signature leaves to be done.
 */
export type Duty = { kind: LoopKind, words: string,
/**
 * Only a follow-up has a date.
 */
due: string | null, };

/**
 * The letters of the patient's sides that lie at a picture's edges: `R` and `L`, or `A` and `P`.
 */
export type Edges = { left: string, right: string,
/**
 * The header does not say, so the film is taken to hang as usual.
 */
assumed: boolean, };

export type ErrorCode = "not_found" | "invalid" | "refused" | "different_patients" | "model_unavailable" | "cancelled" | "conflict" | "already_signed" | "reader_unnamed" | "checks_failed" | "damaged_image" | "storage" | "lost_database" | "pacs";

/**
 * A model's scores on one split of one data set.
 */
export type Evaluation = { data: string, split: string, synthetic: boolean, scores: Array<ModelScore>, former?: Baseline, };

export type Event = { "type": "import_progress", done: number, total: number, } | { "type": "jobs", jobs: Array<Job>, } | { "type": "download", bytes_done: number, bytes: number, } | { "type": "left_gpu", notice: string, } | { "type": "changed", topics: Array<Topic>, } | { "type": "pacs", activity: PacsActivity, };

export type ExportFormat = "text" | "pdf" | "sr" | "dicom-pdf" | "fhir" | "map-png" | "map-dicom";

export type ExportRequest = { study: StudyId, format: ExportFormat,
/**
 * For a map. By default the latest prior, and the finding that changed most.
 */
prior: StudyId | null, finding: TrackedFinding | null,
/**
 * For a map: overrides the image guards.
 */
force: boolean, };

/**
 * An error as the window gets it. The message gives cause and remedy.
 */
export type Failure = { code: ErrorCode, message: string, };

export type FetchState = "complete" | "partial" | "failed";

export type Fetched = { study_uid: string, state: FetchState,
/**
 * The study in the archive.
 */
study: StudyId | null,
/**
 * Images that are new to the archive.
 */
imported: number, problem: string | null,
/**
 * Where the server's study differs from the archive's. They wait to be taken.
 */
corrections: Array<Correction>,
/**
 * Why objects of the study, such as a preliminary report, were not kept.
 */
skipped: Array<string>, };

/**
 * The plan of a study that is compared with nothing.
 */
export type FilmFindings = {
/**
 * The sight model.
 */
model: string, plan: Array<PlanRow>, not_assessed: NotAssessed, warnings: Array<Warning>, };

/**
 * What is charted of one film over a series.
 */
export type FilmMeasures = {
/**
 * Sight's opacity of the upper, middle and lower zone, from 0 (clear) to 1 (white).
 */
right: [number, number, number], left: [number, number, number],
/**
 * The cardiothoracic ratio: the reader's own if they have measured it, and else sight's.
 */
ratio: number | null, ratio_is_readers: boolean, projection: "PA" | "AP" | null, };

export type FindingChange = { finding: TrackedFinding, verdict: Verdict, probabilities: ByProgression<number>,
/**
 * The probability that each image shows the finding.
 */
in_prior: number, in_current: number,
/**
 * It worsened, and the prior lacked it.
 */
new: boolean,
/**
 * The patient's side, where the plan names one.
 */
side: "left" | "right" | "both" | null,
/**
 * What the reader confirmed or corrected it to.
 */
confirmed: Verdict | null,
/**
 * Over the current image.
 */
maps: ByProgression<Array<Array<number>>>, prior_maps: ByProgression<Array<Array<number>>>,
/**
 * The third of the lung, where one holds most of it.
 */
zone: "upper" | "middle" | "lower" | null, };

/**
 * Where one finding lies on a film.
 */
export type FindingOutlines = { finding: TrackedFinding,
/**
 * As a sentence names it.
 */
name: string,
/**
 * In fractions of the image as it hangs.
 */
polygons: Array<Array<[number, number]>>,
/**
 * They are the reader's and not the model's. Then none means that the finding is not there.
 */
by_reader: boolean, };

/**
 * What the reader has made of a recommendation, where that is not what was proposed.
 */
export type FollowUpChoice = { words: string,
/**
 * `None` keeps no follow-up.
 */
due: string | null, };

export type FoundReport = { patient: Patient, study: Study,
/**
 * The passage that matches best.
 */
snippet: Array<SnippetPart>, };

export type FoundReports = {
/**
 * The newest study first.
 */
reports: Array<FoundReport>, more: boolean, };

/**
 * One deciding score of the new model, or one in which it may do harm, less that of the former.
 */
export type Gain = { name: string, meaning: string, value: number,
/**
 * The paired 95% bootstrap interval by patient.
 */
interval: [number, number], outcome: Outcome, };

/**
 * One reader's way of working.
 */
export type Habits = {
/**
 * By the window's name for a command, the keys that take the place of its own.
 */
keys: { [key in string]: Array<string> }, macros: Array<Macro>, models: ModelUse, order: WorklistOrder, };

/**
 * A study, ready to hang.
 */
export type Hanging = { study: StudyId, patient: Patient,
/**
 * All the patient's studies, oldest first.
 */
timeline: Array<TimelineEntry>,
/**
 * The studies known to be earlier than this one, oldest first.
 */
earlier: Array<StudyId>,
/**
 * The latest earlier frontal chest study.
 */
prior: StudyId | null,
/**
 * The latest earlier study with this one's view.
 */
same_view_prior: StudyId | null,
/**
 * Patients with the same ID and another name, birth date or sex, whom the reader may merge.
 */
conflicts: Array<Patient>,
/**
 * Patients merged into this one; each merge can be undone.
 */
merged: Array<Patient>,
/**
 * What any of the patient's studies was sent again with.
 */
corrections: Array<Correction>,
/**
 * The studies whose reports were written during a merge that has since been undone.
 */
questioned: Array<StudyId>,
/**
 * Studies whose reports compare with a film that a rejection note has withdrawn.
 */
compare_with_withdrawn: Array<StudyId>, };

export type HeaderLine = {
/**
 * How many sequences enclose it.
 */
depth: number, tag: string, name: string, value: string, };

/**
 * A system that takes results.
 */
export type Hl7Destination = { name: string,
/**
 * `host:port`.
 */
address: string,
/**
 * The receiving application and facility, for systems that check them.
 */
application: string, facility: string, timeout_seconds: number,
/**
 * An https address is encrypted whatever this says.
 */
tls: boolean,
/**
 * The other side's certificate or its authority. Without it, a server is held to the system's authorities, and a
 * sender is asked for no certificate.
 */
certificate: string | null,
/**
 * What this workstation shows.
 */
own_certificate: string | null,
/**
 * Its private key, unless that is in the same file.
 */
own_key: string | null, };

/**
 * How orders come in.
 */
export type Hl7Listener = { enabled: boolean,
/**
 * The IP address and port to listen on.
 */
address: string,
/**
 * Who may send: each a sending application, or `APPLICATION@IP` to admit it from one computer only.
 */
senders: Array<string>,
/**
 * What this workstation calls itself, in results too.
 */
application: string, facility: string,
/**
 * The field of OBR that holds the accession number, where that is not the usual one.
 */
accession_field: number | null,
/**
 * An https address is encrypted whatever this says.
 */
tls: boolean,
/**
 * The other side's certificate or its authority. Without it, a server is held to the system's authorities, and a
 * sender is asked for no certificate.
 */
certificate: string | null,
/**
 * What this workstation shows.
 */
own_certificate: string | null,
/**
 * Its private key, unless that is in the same file.
 */
own_key: string | null, };

export type Hl7Status = {
/**
 * The address on which this process listens.
 */
listening: string | null,
/**
 * Of this process, newest first.
 */
activity: Array<PacsActivity>,
/**
 * How many orders and updates of patients wait for a reader.
 */
doubts: number, };

/**
 * Who a file says it shows.
 */
export type Identity = {
/**
 * The Patient ID, which means something only within `issuer`.
 */
identifier: string | null,
/**
 * Empty when the file names none.
 */
issuer: string,
/**
 * In DICOM form: `Family^Given^Middle`, with `=` between scripts.
 */
name: string | null, birth_date: string | null, sex: string | null,
/**
 * A phantom, not a person.
 */
synthetic: boolean, };

export type Image = { id: ImageId, study: StudyId,
/**
 * A reader has made it the image that its study is read on.
 */
chosen: boolean,
/**
 * Of the picture as it hangs, as are the spacing and the pixel aspect.
 */
width: number, height: number,
/**
 * In capitals, as DICOM's View Position: `PA`, `AP`, `LL` and so on.
 */
view: string | null, lateral: boolean, modality: string | null, body_part: string | null,
/**
 * `None` when lengths can be given in pixels only.
 */
spacing: Spacing | null,
/**
 * A pixel's height over its width.
 */
pixel_aspect: number, };

/**
 * The archive's own key, never reused.
 */
export type ImageId = number;

export type ImportNote = { path: string, reason: string, };

export type ImportRequest = {
/**
 * Files, folders, DICOMDIRs, zips, data set folders or their `studies.csv`.
 */
paths: Array<string>,
/**
 * The issuer of a data set's IDs, in place of its folder's name, and of files that name none.
 */
issuer: string | null, picture: PictureDetails | null,
/**
 * Corrects the studies that come again with another date, time, order or report.
 */
take_corrections: boolean, };

export type ImportSummary = {
/**
 * New images.
 */
imported: number,
/**
 * Images and reports that the archive had already.
 */
duplicates: number,
/**
 * Studies that gained their report, or an addendum, from a DICOM SR.
 */
reports: number,
/**
 * Neither images nor reports that could be used.
 */
skipped: Array<ImportNote>, failed: Array<ImportNote>,
/**
 * Imported, but kept apart from a patient with the same ID and another name, birth date or sex.
 */
conflicts: Array<ImportNote>,
/**
 * Plain pictures, also listed as skipped or failed, that will go in when imported with `picture`.
 */
unidentified: Array<string>, cancelled: boolean,
/**
 * The last study that gained an image.
 */
last_study: StudyId | null,
/**
 * Files that say something else of their study than the archive does. What differs waits to be taken.
 */
corrections: Array<ImportNote>,
/**
 * Studies whose correction was taken.
 */
corrected: number, };

/**
 * What a reader is about to sign.
 */
export type Intent = { "report": { stage: Stage, revision: number, seen: Seen, } } | { "addendum": UnsignedAddendum };

/**
 * A request that needs the models.
 */
export type Job = { kind: JobKind, study: StudyId,
/**
 * Nobody is waiting for it yet.
 */
background: boolean, steps_done: number, steps: number, };

export type JobKind = "draft" | "compare" | "courses" | "observe";

/**
 * An image that a report may be printed with.
 */
export type KeyImageOffer = { image: ImageId, caption: string,
/**
 * It is printed as long as the reader has not chosen.
 */
is_usual: boolean, };

/**
 * An image that was not written.
 */
export type LeftOut = {
/**
 * Its study's name in the archive.
 */
study: string, reason: string, };

/**
 * One named lesion over a patient's studies.
 */
export type LesionCourse = { name: string,
/**
 * Oldest first.
 */
points: Array<LesionSize>, };

export type LesionSize = { study: StudyId, reading: string,
/**
 * Its long axis. `None` on an image without a pixel spacing.
 */
millimetres: number | null,
/**
 * Only sizes on one scale can be compared, and one without a scale with no other.
 */
scale: string | null, };

/**
 * A duty, from the signature that opened it until someone closes it.
 */
export type Loop = { id: LoopId, overdue: boolean, opened_at: string, opened_by: string, closed_at: string | null, closed_by: string | null, outcome: string | null, kind: LoopKind, words: string,
/**
 * Only a follow-up has a date.
 */
due: string | null, study: StudyId, study_uid: string, study_date: string | null, patient_id: string | null, patient_name: string | null, };

/**
 * The archive's own key, never reused.
 */
export type LoopId = number;

export type LoopKind = "critical" | "discrepancy" | "follow_up";

/**
 * Text that its name is replaced by. Its `[fields]` are prompts, as a template's are.
 */
export type Macro = { name: string, text: string, };

export type Means = "telephone" | "in_person" | "message";

export type Measurement = {
/**
 * Millimetres or pixels, degrees, or the ratio. An ellipse gives its long axis and an arrow nothing.
 */
value: number | null,
/**
 * The value with its unit and where that comes from: `42.1 mm at the detector`.
 */
reading: string, caution: string | null,
/**
 * What a named lesion measured before, where that can be compared: `9 mm on 3 March`.
 */
previously: string | null,
/**
 * The measurement as a sentence of the report.
 */
sentence: string,
/**
 * How the lines of a template may begin in which the sentence belongs, the fittest first.
 */
headings: Array<string>,
/**
 * It is part of a final report, and so cannot be changed.
 */
signed: boolean,
/**
 * Chosen by the caller, unique within the image. Saving it again replaces the annotation.
 */
uid: string, tool: Tool,
/**
 * `[x, y]` in pixels of the image as it hangs.
 */
points: Array<[number, number]>, label: string, };

export type Misspelling = { word: string, correction: string, };

export type Model = { name: string, role: ModelRole,
/**
 * Built in, so it cannot be removed.
 */
starter: boolean,
/**
 * Trained and scored by its publisher, not here. It reads the prior report, not the prior image.
 */
published: boolean, in_use: boolean,
/**
 * Markdown.
 */
card: string, evaluations: Array<Evaluation>, findings: Array<string>,
/**
 * Its decoder words the plan. Any other drafts freely, and is then read against the plan.
 */
follows_plan: boolean, };

export type ModelComparison = {
/**
 * Worse if any deciding score or any harm is, however much the others gained. Never better while a harm is in doubt.
 */
outcome: Outcome,
/**
 * The same in plain words.
 */
summary: string, gains: Array<Gain>, };

/**
 * A published model that can be downloaded.
 */
export type ModelOffer = {
/**
 * On the hub. `add_model` takes it.
 */
name: string, title: string, description: string, megabytes: number,
/**
 * The address of the publisher's terms.
 */
terms: string, };

/**
 * The job that a model does. The settings name one model for each.
 */
export type ModelRole = "report" | "change" | "caption" | "sight";

/**
 * One measured metric.
 */
export type ModelScore = { name: string, value: number,
/**
 * The 95% bootstrap interval by patient.
 */
interval: [number, number],
/**
 * What the metric gives without looking at the image.
 */
baseline: number,
/**
 * How many cases the value rests on.
 */
count: number,
/**
 * Of a score on change: what simply subtracting sight's answers on the two films gives.
 */
subtraction?: number, };

export type ModelUse = "at_once" | "on_request" | "off";

/**
 * What the models in use do not look for, by its names in prose.
 */
export type NotAssessed = {
/**
 * Common findings that they lack, and then whole groups, such as "bones".
 */
chief: Array<string>,
/**
 * The gravest first.
 */
others: Array<string>, };

/**
 * Which of a finding's maps to show.
 */
export type OfferedMap = { finding: TrackedFinding,
/**
 * The verdict's, and without one the likelier change. Both changes where one side worsened and the other improved.
 */
directions: Array<"improved" | "stable" | "worsened">,
/**
 * The verdict bears the directions out.
 */
stated: boolean,
/**
 * The study opens with it.
 */
opens: boolean, };

export type Order = { id: OrderId, state: OrderState,
/**
 * It is mismatched, or it was cancelled and its study is still to be read.
 */
doubtful: boolean, sender: string, accession: string | null,
/**
 * With the first of their IDs.
 */
patient: Identity, procedure: string | null, indication: string | null, urgent: boolean,
/**
 * A DICOM person name.
 */
referrer: string | null, ward: string | null, received_at: string, studies: Array<OrderStudy>, };

/**
 * The archive's own key, never reused.
 */
export type OrderId = number;

export type OrderLink = "matched" | "mismatched" | "apart" | "offered";

export type OrderQuery = {
/**
 * A whole accession number or patient ID.
 */
search: string,
/**
 * Also those that are matched or cancelled, and need nobody. A search finds those anyway.
 */
all: boolean, };

export type OrderState = "waiting" | "matched" | "mismatched" | "cancelled";

export type OrderStudy = { study: StudyId, study_uid: string, date: string | null, accession: string | null, patient: Identity, link: OrderLink,
/**
 * In what the two patients differ, such as "date of birth".
 */
difference: string | null, };

export type Orders = {
/**
 * Those that need a reader first, then the newest.
 */
orders: Array<Order>,
/**
 * Further orders match.
 */
more: boolean, };

export type OutboxEntry = { id: OutboxId, server: string, study: StudyId, study_uid: string, patient_identifier: string | null, sent: boolean, attempts: number, tried_at: string | null,
/**
 * Why the last attempt failed.
 */
problem: string | null,
/**
 * Set where it is an HL7 result, whose `server` is a destination.
 */
result: ResultStatus | null,
/**
 * Of a result that has been tried.
 */
control_id: string | null,
/**
 * The maps of what has changed since the latest prior.
 */
maps: boolean,
/**
 * Each image that was measured on, with its marks.
 */
measurements: boolean, };

/**
 * The archive's own key, never reused.
 */
export type OutboxId = number;

export type Outcome = "better" | "worse" | "undecided";

/**
 * For the status bar.
 */
export type Overview = { data_folder: string, studies: number, unread: number,
/**
 * The device the models run on, or why it cannot be used.
 */
device: string, jobs: Array<Job>,
/**
 * How many studies have corrections waiting, and the first of them.
 */
corrected_studies: [number, StudyId | null],
/**
 * Why the archive is open only for reading.
 */
unwritable: string | null, };

export type PacsActivity = { at: string, failed: boolean, message: string, };

/**
 * Has no `Debug`, so that no message can hold it.
 */
export type PacsCredentials = {
/**
 * Empty for a bearer token.
 */
user: string,
/**
 * The password or the token.
 */
secret: string, };

/**
 * Empty text matches anything, but something must be given.
 */
export type PacsQuery = { patient_id: string,
/**
 * The start of the family name; after a comma, that of the given name.
 */
patient_name: string, accession: string, from: string | null, to: string | null,
/**
 * 200 unless given.
 */
limit: number | null, };

export type PacsServer = { name: string,
/**
 * `TITLE@host:port`, or a DICOMweb URL.
 */
address: string,
/**
 * Means nothing for DICOMweb.
 */
retrieval: Retrieval,
/**
 * For DICOMweb.
 */
authentication: Authentication, timeout_seconds: number,
/**
 * Signing a DICOM study's report puts it in the outbox for this server.
 */
send_reports: boolean,
/**
 * It is asked for the priors of each study that arrives.
 */
fetch_priors: boolean,
/**
 * An https address is encrypted whatever this says.
 */
tls: boolean,
/**
 * The other side's certificate or its authority. Without it, a server is held to the system's authorities, and a
 * sender is asked for no certificate.
 */
certificate: string | null,
/**
 * What this workstation shows.
 */
own_certificate: string | null,
/**
 * Its private key, unless that is in the same file.
 */
own_key: string | null, };

export type PacsStatus = {
/**
 * The address on which this process receives.
 */
listening: string | null,
/**
 * Of this process, newest first.
 */
activity: Array<PacsActivity>,
/**
 * All reports and HL7 results that wait, then the latest that have gone.
 */
outbox: Array<OutboxEntry>,
/**
 * Unreported studies whose priors have yet to come, or did not all come.
 */
priors: Array<PriorRequest>, };

export type PacsStudies = {
/**
 * Newest first.
 */
studies: Array<PacsStudy>,
/**
 * Further studies match, and they may be newer.
 */
more: boolean, };

/**
 * A study as a PACS lists it.
 */
export type PacsStudy = { patient: Identity, study: StudyDetails, modalities: Array<string>,
/**
 * Its objects on the server, images or not.
 */
instances: number | null,
/**
 * Its images in the archive.
 */
images_here: number, };

export type Patient = { id: PatientId,
/**
 * Another patient has the same ID and issuer, and nothing shows that they are one person.
 */
conflicted: boolean,
/**
 * The Patient ID, which means something only within `issuer`.
 */
identifier: string | null,
/**
 * Empty when the file names none.
 */
issuer: string,
/**
 * In DICOM form: `Family^Given^Middle`, with `=` between scripts.
 */
name: string | null, birth_date: string | null, sex: string | null,
/**
 * A phantom, not a person.
 */
synthetic: boolean, };

/**
 * The archive's own key, never reused.
 */
export type PatientId = number;

/**
 * An update or a merge that waits for a reader, because nothing proves that the sender means this patient.
 */
export type PatientUpdate = { id: UpdateId, patient: Patient,
/**
 * Who the sender says that they are.
 */
stated: Identity, sender: string, received_at: string, };

/**
 * What a plain PNG or JPEG cannot say about itself.
 */
export type PictureDetails = { patient_id: string, patient_name: string | null, date: string | null, view: string | null, };

/**
 * A band across a lung or the heart, between two shares of its height from the top.
 */
export type Place = { part: BodyPart, from: number, to: number, };

/**
 * One finding of a plan: what is stated first, the gravest leading, and then the rest.
 */
export type PlanRow = { finding: string, verdict: Verdict,
/**
 * Whether the prior and the current study show it.
 */
in_prior: boolean, in_current: boolean,
/**
 * What the models can say of it on the current study.
 */
level: "ruled_out" | "not_ruled_out" | "possible" | "present",
/**
 * Its probability on each of the two, and 0 for a prior that there is not.
 */
probabilities: [number, number],
/**
 * The share of the chest that its outlines are expected to cover on each.
 */
coverages: [number, number],
/**
 * Empty unless the draft has a sentence on it, or it is possible.
 */
subject: Subject,
/**
 * Where one side worsened and the other improved, the verdict and the subject are the first's, and this is the second.
 */
other_side: Subject | null,
/**
 * The finding under which ProTrans maps it, and a reader's verdict on it is kept.
 */
judged_as: TrackedFinding | null, };

/**
 * A study whose priors a server is asked for without anyone asking.
 */
export type PriorRequest = { server: string, study: StudyId, study_uid: string, patient_identifier: string | null,
/**
 * It will not be tried again.
 */
done: boolean, attempts: number, tried_at: string | null,
/**
 * Why the last attempt failed, or once it is done, what was left out.
 */
problem: string | null, };

export type Priors = {
/**
 * Newest first, with those that the archive already had.
 */
fetched: Array<Fetched>, left_out: Array<DoubtfulPrior>,
/**
 * The server has earlier studies that were not looked at.
 */
more: boolean, };

/**
 * A lesion that is still to be measured on an image. It has a place and no size, so none is taken over unchecked.
 */
export type ProposedLesion = {
/**
 * A measurement of this name is that lesion's.
 */
name: string,
/**
 * `None` where the films are not aligned.
 */
place: Ring | null,
/**
 * What it measured on the film that the place comes from: `9 mm on 3 March`.
 */
measured: string | null, };

/**
 * A measurement as the text last had it, so that the text can follow its drawing.
 */
export type QuotedMeasurement = { image: ImageId, uid: string, sentence: string, reading: string, };

/**
 * How studies come in unasked.
 */
export type Receiver = { enabled: boolean,
/**
 * Also what this workstation calls itself to a server.
 */
ae_title: string,
/**
 * The IP address and port to listen on.
 */
address: string,
/**
 * The AE titles that may send.
 */
callers: Array<string>, watched_folder: string | null,
/**
 * An https address is encrypted whatever this says.
 */
tls: boolean,
/**
 * The other side's certificate or its authority. Without it, a server is held to the system's authorities, and a
 * sender is asked for no certificate.
 */
certificate: string | null,
/**
 * What this workstation shows.
 */
own_certificate: string | null,
/**
 * Its private key, unless that is in the same file.
 */
own_key: string | null, };

/**
 * Who asked for a study, and where the patient was.
 */
export type Referral = {
/**
 * A DICOM person name.
 */
referrer: string | null, ward: string | null,
/**
 * What is amiss with its order.
 */
caution: string | null, };

export type Report = { study: StudyId, status: Status,
/**
 * Counts the saves. At 0 the content is the default template, with indication and comparison filled in.
 */
revision: number,
/**
 * The text being written, or the final text once signed.
 */
content: ReportContent,
/**
 * Oldest first.
 */
signed: Array<SignedReport>, addenda: Array<Addendum>, };

/**
 * The reader's own work. A model's sentence enters `text` only when the reader puts it there.
 */
export type ReportContent = { text: ReportText, reviews: Array<SentenceReview>, critical: CriticalResult | null, carried: Array<Carried>, quoted: Array<QuotedMeasurement>,
/**
 * The pictures that are printed with it. `None` until the reader chooses.
 */
key_images?: Array<ImageId>, follow_ups?: Array<FollowUpChoice>, };

export type ReportQuery = {
/**
 * Words that a report must all have. Those in quotes must stand together.
 */
words: string, offset: number, limit: number, };

export type ReportText = { indication: string, comparison: string, findings: string, impression: string, technique: string, };

export type ResultStatus = "preliminary" | "final" | "corrected";

export type Retrieval = "get" | "move";

/**
 * What a reader does with a draft's sentence, by its index, or with the whole draft.
 */
export type Review = { "accept": number } | { "edit": number } | { "drop": number } | "accept_all";

export type ReviewOutcome = "accepted" | "accepted_with_all" | "edited" | "dropped";

/**
 * A preliminary report that someone else has changed and made final.
 */
export type Revised = { by: string, discrepancies: Array<string>, study: StudyId, study_uid: string, study_date: string | null, patient_id: string | null, patient_name: string | null, };

export type Ring = {
/**
 * In pixels of the image as it hangs.
 */
centre: [number, number],
/**
 * In widths of a pixel.
 */
radius: number, };

export type Role = "trainee" | "attending";

export type Section = "findings" | "impression";

/**
 * What was on screen while a report was written.
 */
export type Seen = {
/**
 * The prior that hangs beside the study; by default the latest.
 */
prior: StudyId | null,
/**
 * `None` on the command line, which shows none.
 */
images: Array<ImageId> | null, };

/**
 * What the reader did with one sentence of a draft.
 */
export type SentenceReview = { draft: DraftId,
/**
 * The index into the draft's `sentences`.
 */
sentence: number, outcome: ReviewOutcome, };

export type Settings = {
/**
 * The name of the model in use, by its role. A role that is left out has its starter, if there is one.
 */
models: { [key in string]: string },
/**
 * `auto`, `cpu`, `cuda`, `cuda:N` or `metal`.
 */
device: string,
/**
 * In percent.
 */
text_size: number,
/**
 * A recommendation becomes a follow-up, which the reader confirms at signing.
 */
follow_ups: boolean, };

export type SignRequest = { study: StudyId,
/**
 * The revision the reader is looking at; any other is a conflict.
 */
revision: number, stage: Stage, seen: Seen,
/**
 * The reader has seen the checks and signs all the same.
 */
acknowledged: boolean, };

export type SignedReport = { stage: Stage, content: ReportContent,
/**
 * The reader, or for an imported report the data set it came with.
 */
author: string,
/**
 * The person who signed it, here or elsewhere, where that is known.
 */
signer: string | null,
/**
 * The operating system's account under which it was signed here.
 */
account: string | null,
/**
 * When it was signed. Of an imported final report, when it was imported.
 */
at: string, imported: boolean, };

export type SnippetPart = { text: string, is_match: boolean, };

/**
 * Millimetres between pixel centres.
 */
export type Spacing = { x: number, y: number, source: SpacingSource, };

export type SpacingSource = "calibrated" | "detector";

/**
 * The accounts that the archive knows, and what this one may do.
 */
export type Staff = { own: Account,
/**
 * The account's name, unless `--reader` gives another.
 */
signs_as: string,
/**
 * It signs only preliminary reports. Once there is an attending, so does an account that has no role.
 */
is_trainee: boolean,
/**
 * It may change names and roles.
 */
may_manage: boolean, accounts: Array<Account>, };

export type Stage = "preliminary" | "final";

/**
 * A device or a finding of the prior report.
 */
export type StandingItem = {
/**
 * The prior report's.
 */
words: string, is_device: boolean,
/**
 * The headings of a template's lines that it belongs on, the best first.
 */
headings: Array<string>,
/**
 * The sentence that only names it, the one that calls it unchanged, and the one that calls it removed or resolved.
 * None has a size or a distance of the prior's.
 */
restated: string, unchanged: string, gone: string,
/**
 * Today's text speaks of it already.
 */
mentioned: boolean, };

export type Status = "unread" | "draft" | "preliminary" | "final" | "addended";

export type Study = { id: StudyId, patient: PatientId, status: Status,
/**
 * The Study Instance UID, or a data set's `study_id`.
 */
uid: string, date: string | null, time: string | null,
/**
 * A data set's `order`, for series whose dates are unknown.
 */
sequence: number | null, accession: string | null, description: string | null, indication: string | null,
/**
 * By the order's priority or the reader's mark.
 */
urgent: boolean, ward: string | null,
/**
 * A DICOM person name.
 */
referrer: string | null, };

/**
 * What a file or a data set says about a study.
 */
export type StudyDetails = {
/**
 * The Study Instance UID, or a data set's `study_id`.
 */
uid: string, date: string | null, time: string | null,
/**
 * A data set's `order`, for series whose dates are unknown.
 */
sequence: number | null, accession: string | null, description: string | null, indication: string | null,
/**
 * By the order's priority or the reader's mark.
 */
urgent: boolean, ward: string | null,
/**
 * A DICOM person name.
 */
referrer: string | null, };

/**
 * The archive's own key, never reused.
 */
export type StudyId = number;

/**
 * What a sentence is about, and where to look. All empty for a model that follows no plan.
 */
export type Subject = {
/**
 * One that is present or has resolved.
 */
finding: string | null, side: string | null, zone: string | null, change: string | null,
/**
 * Polygons of `[x, y]` fractions of the study's image.
 */
region: Array<Array<[number, number]>>,
/**
 * The same in terms of anatomy, which hold on any other film of the patient.
 */
places: Array<Place>, };

/**
 * The current image minus the warped prior. No model's verdict plays a part in it.
 */
export type Subtraction = { width: number, height: number,
/**
 * Row by row over the whole current image, in grey levels of 255. Above 0 it has become denser.
 */
differences: Array<number>,
/**
 * At even steps of the prior's brightness from 0 to 1, that of the same tissue on the current image.
 */
exposure: Array<number>,
/**
 * Whether the chest was outlined. If not, it is taken to lie where it usually does.
 */
outlined: boolean, };

/**
 * What the models make of an unread film, as far as the worklist's order needs it. None of it says that a film is normal.
 */
export type Suspicion = { "kind": "critical", finding: string, probability: number, } | { "kind": "scored", probability: number, } | { "kind": "not_assessed", reason: string, };

/**
 * Text in `[square brackets]` is a prompt, which the checks before signing point out until it is replaced.
 */
export type Template = { name: string, findings: string, impression: string,
/**
 * New reports start from this template. At most one is the default.
 */
is_default: boolean, };

export type TimelineEntry = { study: Study,
/**
 * Never empty. The first is the one to hang, and the one the models read: frontal if there is one.
 */
images: Array<Image>,
/**
 * Days since the entry before, when both are dated.
 */
days_since_previous: number | null, };

export type Tool = "length" | "angle" | "ellipse" | "arrow" | "cardiothoracic_ratio" | "tip_to_carina";

/**
 * A part of the archive that a listener may be showing.
 */
export type Topic = "studies" | "measurements" | "alignments" | "verdicts" | "settings" | "pacs";

/**
 * A finding whose change is judged.
 */
export type TrackedFinding = string;

/**
 * What the archive holds for a model to learn from.
 */
export type TrainingData = {
/**
 * Reports; for sight, films with a report or a verdict; or else changes of a finding between two studies.
 */
examples: number,
/**
 * Those who have an example: to train on, to validate on and to test on.
 */
patients: [number, number, number],
/**
 * All are phantoms.
 */
synthetic: boolean,
/**
 * Each reason, with how many reports it keeps out.
 */
left_out: Array<[string, number]>,
/**
 * Why this is too little to train on, and what to do.
 */
shortfall: string | null, };

export type TrainingProgress = { task: string, done: number, total: number, };

export type TrainingRequest = { role: ModelRole,
/**
 * In place of the recipe's.
 */
steps: number | null,
/**
 * Also learn from reports that were only accepted whole.
 */
include_accepted: boolean, };

/**
 * The run that the window started last.
 */
export type TrainingRun = { model: string, role: ModelRole, state: TrainingState,
/**
 * Each a step and its value.
 */
losses: Array<[number, number]>, validation: Array<[number, number]>, };

export type TrainingState = { "type": "running" } & TrainingProgress | { "type": "finished" } | { "type": "cancelled" } | { "type": "failed", message: string, };

/**
 * An addendum that is being written.
 */
export type UnsignedAddendum = { text: string, critical: CriticalResult | null, };

/**
 * The archive's own key, never reused.
 */
export type UpdateId = number;

export type Verdict = "improved" | "stable" | "worsened" | "absent" | "uncertain";

export type Warning = { kind: WarningKind, message: string, };

export type WarningKind = "forced" | "views_differ" | "old_prior" | "newer_prior" | "order_unknown" | "order_reversed" | "history_incomplete" | "identity_conflict" | "other_person" | "plain_wording" | "against_plan";

/**
 * A linear window over the viewport's 16-bit values.
 */
export type WindowPreset = { name: string, center: number, width: number,
/**
 * The `curve` that the pixels must be fetched with. Only a file with several VOI tables has any but 0.
 */
curve: number, };

export type WorklistEntry = { study: Study, patient: Patient,
/**
 * When it was taken, if that is known to the minute and it still awaits a final report.
 */
waiting_since: string | null,
/**
 * Of the routine unread studies, in a list that is sorted by it.
 */
suspicion: Suspicion | null,
/**
 * It is unread, and here only because it was fetched as the prior of a study that is days later.
 */
is_prior: boolean, };

export type WorklistOrder = "date" | "suspicion";

export type WorklistPage = { rows: Array<WorklistEntry>,
/**
 * Further rows match.
 */
more: boolean, };

export type WorklistQuery = {
/**
 * Every word must occur in the name, ID or accession number, whatever its case or accents.
 */
search: string,
/**
 * Empty for any status.
 */
statuses: Array<Status>, from: string | null, to: string | null, offset: number,
/**
 * 100 unless given.
 */
limit: number | null, };
