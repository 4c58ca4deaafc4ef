/** Writes DICOM files whose every pixel and attribute a test knows. */

import { writeFileSync } from "node:fs";

/** Brightness from 0 to 1 at a point given in fractions of the image. */
export type Shade = (x: number, y: number) => number;

export interface Film {
  id: string;
  name?: string;
  born?: string;
  /** The end of the Study Instance UID, unique within a test's archive. */
  study: number;
  date?: string;
  time?: string;
  view?: string;
  accession?: string;
  urgent?: boolean;
  referrer?: string;
  ward?: string;
  indication?: string;
  size?: [width: number, height: number];
  /** Millimetres between rows, then between columns. */
  spacing?: [number, number];
  calibrated?: boolean;
  shade?: Shade;
}

export const WHITE = 4095;

export function studyUid(study: number): string {
  return `2.25.${study}`;
}

const BLOBS = Array.from({ length: 40 }, (_, index) => ({
  x: (index * 0.7549) % 1,
  y: (index * 0.5698) % 1,
  radius: 0.04 + 0.06 * ((index * 0.618) % 1),
  height: index % 3 === 0 ? -0.22 : 0.16,
}));

/** Soft shapes that alignment can hold on to, all well darker than white. */
export const clouds: Shade = (x, y) =>
  BLOBS.reduce(
    (sum, blob) => sum + blob.height * Math.exp(-((x - blob.x) ** 2 + (y - blob.y) ** 2) / blob.radius ** 2),
    0.3,
  );

/** Explicit VR, little endian. */
function element(tag: number, vr: string, value: string | number | Buffer | undefined): Buffer {
  if (value === undefined) return Buffer.alloc(0);
  let body = typeof value === "number" ? Buffer.from(Uint16Array.of(value).buffer) : Buffer.from(value);
  if (body.length % 2) body = Buffer.concat([body, Buffer.from(vr === "UI" ? "\0" : " ")]);
  const head = Buffer.alloc(vr === "OW" ? 12 : 8);
  head.writeUInt16LE(tag >>> 16, 0);
  head.writeUInt16LE(tag & 0xffff, 2);
  head.write(vr, 4);
  if (vr === "OW") head.writeUInt32LE(body.length, 8);
  else head.writeUInt16LE(body.length, 6);
  return Buffer.concat([head, body]);
}

let instances = 0;

export function writeFilm(path: string, film: Film): void {
  const { size: [width, height] = [60, 80], shade = clouds } = film;
  const pixels = Uint16Array.from({ length: width * height }, (_, at) => {
    const brightness = shade(((at % width) + 0.5) / width, (Math.floor(at / width) + 0.5) / height);
    return Math.round(WHITE * Math.min(Math.max(brightness, 0), 1));
  });
  const digitalXRay = "1.2.840.10008.5.1.4.1.1.1.1";
  const instance = `${studyUid(film.study)}.${++instances}`;
  const meta = Buffer.concat([
    element(0x00020002, "UI", digitalXRay),
    element(0x00020003, "UI", instance),
    element(0x00020010, "UI", "1.2.840.10008.1.2.1"),
  ]);
  const spacing = film.spacing?.join("\\");
  const parts = [
    Buffer.alloc(128),
    Buffer.from("DICM"),
    element(0x00020000, "UL", Buffer.from(Uint32Array.of(meta.length).buffer)),
    meta,
    element(0x00080005, "CS", "ISO_IR 192"),
    element(0x00080016, "UI", digitalXRay),
    element(0x00080018, "UI", instance),
    element(0x00080020, "DA", film.date?.replaceAll("-", "")),
    element(0x00080030, "TM", film.time?.replaceAll(":", "")),
    element(0x00080050, "SH", film.accession),
    element(0x00080060, "CS", "DX"),
    element(0x00080090, "PN", film.referrer),
    element(0x00100010, "PN", film.name),
    element(0x00100020, "LO", film.id),
    element(0x00100030, "DA", film.born?.replaceAll("-", "")),
    element(0x00180015, "CS", "CHEST"),
    element(0x00181164, "DS", film.calibrated ? undefined : spacing),
    element(0x00185101, "CS", film.view ?? "PA"),
    element(0x0020000d, "UI", studyUid(film.study)),
    element(0x0020000e, "UI", `${instance}.0`),
    element(0x00280002, "US", 1),
    element(0x00280004, "CS", "MONOCHROME2"),
    element(0x00280010, "US", height),
    element(0x00280011, "US", width),
    element(0x00280030, "DS", film.calibrated ? spacing : undefined),
    element(0x00280100, "US", 16),
    element(0x00280101, "US", 12),
    element(0x00280102, "US", 11),
    element(0x00280103, "US", 0),
    element(0x00280a02, "CS", film.calibrated ? "GEOMETRY" : undefined),
    element(0x00281050, "DS", "2048\\1000"),
    element(0x00281051, "DS", "4096\\2000"),
    element(0x00281055, "LO", "FULL\\DARK HALF"),
    element(0x00380300, "LO", film.ward),
    element(0x00401002, "LO", film.indication),
    element(0x00401003, "SH", film.urgent ? "STAT" : undefined),
    element(0x7fe00010, "OW", Buffer.from(pixels.buffer)),
  ];
  writeFileSync(path, Buffer.concat(parts));
}
