import { CloudDownload, FilePlus2, FolderOpen, Search, Siren, TriangleAlert } from "lucide-react";
import { useEffect, useRef, useState, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { Status, WorklistEntry } from "../api/types";
import { DayInput } from "../common/DayInput";
import { Form, Select } from "../common/Form";
import { daysAgo, isIsoDay, isSigned, patientName, STATUS_NAMES, studyMoment } from "../common/format";
import { IconButton, KeyButton } from "../common/IconButton";
import { Problem } from "../common/Note";
import { StatusBadge } from "../common/StatusBadge";
import { leaveField, useShortcut } from "../keys/keyboard";
import logo from "../logo.svg";
import { attempt, openNextUnread, openStudy, useRoom } from "../room";
import { chooseAndImport } from "./importing";
import { ReportSearch } from "./ReportSearch";
import { OrderChoice, Triage, useNow } from "./Triage";

const PAGE = 100;
const STATUSES = { "": "Any status", ...STATUS_NAMES };
/** How many days back each period begins. */
const PERIODS: Record<string, number | null> = {
  "Any date": null,
  Today: 0,
  "7 days": 6,
  "30 days": 29,
  Between: null,
};

export function Worklist() {
  const { study: open, worklistShown } = useRoom();
  const [filter, setFilter] = useState({ search: "", status: "", period: "Any date", from: "", to: "", offset: 0 });
  const change = (part: Partial<typeof filter>) => setFilter({ ...filter, offset: 0, ...part });
  const { search, status, period, offset } = filter;
  const back = PERIODS[period] ?? null;
  const bound = (typed: string) => (period === "Between" && isIsoDay(typed) ? typed : null);
  const query = {
    search,
    statuses: status ? [status as Status] : [],
    from: back === null ? bound(filter.from) : daysAgo(back),
    to: bound(filter.to),
    offset,
    limit: PAGE,
  };
  const { data, error } = useAnswer("worklist", { query }, { keepLast: true });
  const rows = data?.rows ?? [];
  const now = useNow();
  const discreet = useAnswer("habits", undefined).data?.models !== "at_once";

  const searchField = useRef<HTMLInputElement>(null);
  useShortcut("search", () => {
    // At once, or the first letters of the name would go into the report.
    flushSync(() => useRoom.setState({ worklistShown: true }));
    searchField.current?.focus();
    searchField.current?.select();
  });
  const openRow = (row: WorklistEntry | undefined) => row && openStudy(row.study.id);
  const position = rows.findIndex(({ study }) => study.id === open);
  useShortcut("stepInWorklist", (place) => openRow(rows[position + (place === 0 ? -1 : 1)]));
  useShortcut("nextUnread", () => attempt(openNextUnread()));

  /** Asked afresh: after fast typing or a barcode, the rows on screen are still another search's. */
  async function openMatch(fits: (row: WorklistEntry) => boolean) {
    const row = (await call("worklist", { query })).rows.find(fits);
    openRow(row);
    if (row) leaveField();
  }
  // A barcode reader ends with Enter, and so does a dictated line. Only a whole number opens a study.
  const isScanned = ({ study, patient }: WorklistEntry) =>
    /\d/.test(search) && [study.accession, patient.identifier].includes(search.trim());
  useShortcut("leave", leaveField);
  const hasPacs = Boolean(useAnswer("pacs_servers", undefined).data?.length);
  // What a folded worklist was last asked is no longer on the reader's mind.
  const askPacs = () => useRoom.setState({ pacsSearch: worklistShown ? search.trim() : "" });

  return (
    <nav className="worklist" aria-label="Worklist" hidden={!worklistShown}>
      <header>
        <img src={logo} alt="" />
        <h2>Interval</h2>
        <ReportSearch />
        <KeyButton shortcut="searchPacs" icon={CloudDownload} onClick={askPacs} />
        <KeyButton shortcut="importFiles" icon={FilePlus2} onClick={() => chooseAndImport("files")} />
        <IconButton label="Import a folder" icon={FolderOpen} onClick={() => chooseAndImport("folder")} />
      </header>
      <div className="filters">
        <Form className="search" onSubmit={() => attempt(openMatch(() => true))}>
          <Search />
          <input
            ref={searchField}
            aria-label="Search"
            placeholder="Name, ID or accession"
            spellCheck={false}
            value={search}
            onChange={(event) => change({ search: event.target.value })}
            onKeyDown={(event) => {
              if (event.key !== "Enter") return;
              if (!event.altKey && !event.ctrlKey && !event.metaKey) attempt(openMatch(isScanned));
            }}
          />
        </Form>
        <Select<string>
          aria-label="Status"
          value={status}
          options={STATUSES}
          onChange={(status) => change({ status })}
        />
        <select aria-label="Date" value={period} onChange={(event) => change({ period: event.target.value })}>
          {Object.keys(PERIODS).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        {period === "Between" && (
          <>
            <DayInput label="From" value={filter.from} onChange={(from) => change({ from })} />
            <DayInput label="To" value={filter.to} onChange={(to) => change({ to })} />
          </>
        )}
        <OrderChoice />
      </div>
      <Problem error={error} />
      {hasPacs && search.trim() && (
        <button className="ask-pacs" onClick={askPacs}>
          <CloudDownload /> <span>Search the PACS for “{search.trim()}”</span>
        </button>
      )}
      {data && rows.length === 0 && <p className="nothing">No studies</p>}
      <ul key={offset}>
        {rows.map((row, index) => (
          <Row
            key={row.study.id}
            row={row}
            open={row.study.id === open}
            tabbable={index === Math.max(position, 0)}
            follows={isSameGroup(rows[index - 1], row)}
          >
            <Triage row={row} now={now} discreet={discreet} />
          </Row>
        ))}
      </ul>
      {(offset > 0 || data?.more) && (
        <footer>
          <button disabled={offset === 0} onClick={() => change({ offset: offset - PAGE })}>
            Back
          </button>
          Page {offset / PAGE + 1}
          <button disabled={!data?.more} onClick={() => change({ offset: offset + PAGE })}>
            More
          </button>
        </footer>
      )}
    </nav>
  );
}

function isSameGroup(above: WorklistEntry | undefined, { study, patient, suspicion }: WorklistEntry): boolean {
  if (suspicion) return false;
  return above?.patient.id === patient.id && above.study.status === "unread" && study.status === "unread";
}

interface RowProps {
  row: WorklistEntry;
  open: boolean;
  tabbable: boolean;
  /** The row above is the same patient's earlier unread film. */
  follows: boolean;
  children: ReactNode;
}

function Row({ row: { study, patient }, open, tabbable, follows, children }: RowProps) {
  const item = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (open) item.current?.scrollIntoView({ block: "nearest" });
  }, [open]);
  const name = patientName(patient);
  return (
    <li ref={item} data-follows={follows}>
      <button
        aria-current={open}
        data-status={study.status}
        tabIndex={tabbable ? undefined : -1}
        onClick={() => openStudy(study.id)}
      >
        <span className="name" title={name}>
          {name}
        </span>
        <span className="flags">
          {patient.conflicted && <TriangleAlert role="img" aria-label="Another patient has this ID" />}
          {study.urgent && !isSigned(study.status) ? (
            <span className="urgent">
              <Siren /> Urgent
            </span>
          ) : (
            patient.name !== null && <span className="identifier">{patient.identifier}</span>
          )}
        </span>
        <span className="when">{studyMoment(study)}</span>
        <StatusBadge status={study.status} />
        {children}
      </button>
    </li>
  );
}
