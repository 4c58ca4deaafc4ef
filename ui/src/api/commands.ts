import { convertFileSrc, invoke, type InvokeArgs } from "@tauri-apps/api/core";
import type { Commands, Display, ErrorCode, Failure, ImageId, ImportSummary } from "./types";

export type CommandName = keyof Commands;
export type Args<Name extends CommandName> = Commands[Name]["args"];

/** The message gives cause and remedy. There is no code when the call itself failed, rather than the command. */
class CommandError extends Error {
  readonly code?: ErrorCode;

  constructor(failure: Failure | string) {
    super(typeof failure === "string" ? failure : failure.message);
    if (typeof failure !== "string") this.code = failure.code;
  }
}

export function failedWith(error: unknown, code: ErrorCode): boolean {
  return error instanceof CommandError && error.code === code;
}

async function send<T>(name: string, args?: InvokeArgs): Promise<T> {
  try {
    return await invoke<T>(name, args);
  } catch (failure) {
    throw new CommandError(failure as Failure | string);
  }
}

export function call<Name extends CommandName>(name: Name, args: Args<Name>): Promise<Commands[Name]["result"]> {
  return send(name, args);
}

/** For an archive that could not be opened, and so is no command of an open one. */
export function rebuildArchive(): Promise<ImportSummary> {
  return send("rebuild");
}

export interface Picture extends Display {
  /** 16 bits each, row by row; higher is brighter. Each is the mean of `step` by `step` stored pixels. */
  values: Uint16Array;
  /** Of a preview: the same picture at a step of 1, once it has been needed. */
  detail?: Picture;
}

export async function loadPicture(image: ImageId, curve: number, preview: boolean): Promise<Picture> {
  const bytes = await send<ArrayBuffer>("pixels", { image, curve, preview });
  const displayEnd = bytes.byteLength - Uint32Array.BYTES_PER_ELEMENT;
  const displayStart = displayEnd - new DataView(bytes).getUint32(displayEnd, true);
  const display = JSON.parse(new TextDecoder().decode(bytes.slice(displayStart, displayEnd))) as Display;
  return { ...display, values: new Uint16Array(bytes, 0, displayStart / Uint16Array.BYTES_PER_ELEMENT) };
}

/** `image` warped onto the other and given its exposure. A new `version` keeps an outdated picture from being reused. */
export function alignedFilmUrl(image: ImageId, onto: ImageId, version: string): string {
  return `${convertFileSrc(`${image}-onto-${onto}`, "thumbnail")}?${encodeURIComponent(version)}`;
}

export function thumbnailUrl(image: ImageId): string {
  return convertFileSrc(String(image), "thumbnail");
}
