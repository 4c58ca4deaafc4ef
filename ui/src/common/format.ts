import { FINAL, type Identity, type Patient, type Status, type Study } from "../api/types";

const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const DAY_MS = 86_400_000;

export const STATUS_NAMES: Record<Status, string> = {
  unread: "Unread",
  draft: "Draft",
  preliminary: "Preliminary",
  final: "Final",
  addended: "Addended",
};

export function isSigned(status: Status): boolean {
  return FINAL.includes(status);
}

/** `Doe^Jane^A` reads "DOE, Jane A". A name in several scripts shows each. */
export function patientName({ name, identifier }: Pick<Identity, "name" | "identifier">): string {
  const scripts = (name ?? "").split("=").map((script) => {
    const [family = "", ...others] = script.split("^");
    const given = others.filter(Boolean).join(" ");
    return given ? [family.toUpperCase(), given].filter(Boolean).join(", ") : family;
  });
  return scripts.filter(Boolean).join(" · ") || (identifier ?? "Unidentified patient");
}

/** Enough to tell two patients of one name apart. */
export function described(patient: Identity): string {
  return `${patientName(patient)}, ${patient.birth_date ? `born ${day(patient.birth_date)}` : "birth date unknown"}`;
}

/** `Doe^Jane^^Dr` reads "Dr Jane Doe", so that nobody takes it for the patient's name. */
export function doctorName(name: string): string {
  const [family, given, middle, prefix, suffix] = name.split("=").find(Boolean)?.split("^") ?? [];
  return [prefix, given, middle, family, suffix].filter(Boolean).join(" ");
}

/** Sex and age on the day of the study: "F 67". */
export function sexAndAge({ sex, birth_date: born }: Patient, { date }: Study): string {
  const age = born && date ? parseInt(date) - parseInt(born) - Number(date.slice(5) < born.slice(5)) : null;
  if (age === null) return sex ?? "";
  return sex ? `${sex} ${age}` : `${age} y`;
}

/** The month is a word, so that no reader takes it for the day. */
export function day(iso: string): string {
  const [year, month, dayOfMonth] = iso.split("-").map(Number);
  return [dayOfMonth, MONTHS[(month ?? 0) - 1], year].join(" ");
}

/** A study of a data set may have no date, and only its number in the patient's series. */
export function studyDay({ date, sequence }: Study): string {
  if (date) return day(date);
  return sequence === null ? "Undated" : `Film ${sequence}`;
}

/** For the middle of a sentence. */
export function theStudy(study: Study): string {
  if (study.date) return `the study of ${studyMoment(study)}`;
  return study.sequence === null ? "the undated study" : `film ${study.sequence}`;
}

/** "22 Dec", for where the year has no room. */
export function briefDay({ date, sequence }: Study): string {
  if (date) return day(date).replace(/ \d+$/, "");
  return sequence === null ? "?" : `Film ${sequence}`;
}

export function studyMoment(study: Study): string {
  return study.time ? `${studyDay(study)} ${study.time.slice(0, 5)}` : studyDay(study);
}

/** `YYYY-MM-DDTHH:MM` on this computer's clock. */
export function localIso(moment: Date): string {
  return new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export function localMoment(utc: string): string {
  const iso = localIso(new Date(utc));
  return `${day(iso.slice(0, 10))} ${iso.slice(11)}`;
}

export function daysAgo(days: number): string {
  return localIso(new Date(Date.now() - days * DAY_MS)).slice(0, 10);
}

export function isIsoDay(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && !isNaN(Date.parse(text)) && new Date(text).toISOString().startsWith(text);
}

export function daysBetween(earlier: Study, later: Study): number | null {
  return earlier.date && later.date ? (Date.parse(later.date) - Date.parse(earlier.date)) / DAY_MS : null;
}

export function span(days: number): string {
  if (days < 60) return `${days} d`;
  return days < 730 ? `${Math.round(days / 30.44)} mo` : `${Math.round(days / 365.25)} y`;
}

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

export function count(amount: number, one: string, many = `${one}s`): string {
  return `${amount.toLocaleString("en")} ${amount === 1 ? one : many}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
