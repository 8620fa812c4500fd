import { styleText } from "node:util";
import type { Severity } from "../core/apis/adapter";
import { escapeControlChars, escapeLine } from "../core/report/markup";

export const EXIT = { clean: 0, findings: 1, failed: 2 } as const;

export type Style = Parameters<typeof styleText>[0];

export const SEVERITY_STYLES: Readonly<Record<Severity, Style>> = { error: "red", warning: "yellow", info: "blue" };

/** Styles one line of text, made safe to print. Colour is left out where standard output is no terminal, or NO_COLOR is set. */
export function paint(style: Style, text: string): string {
  return styleText(style, escapeLine(text), { stream: process.stdout });
}

/** For text that is already inert or painted. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** Makes the text inert, and adds no line break. */
export function write(text: string): void {
  process.stdout.write(escapeControlChars(text));
}

export function printJson(value: unknown): void {
  write(`${JSON.stringify(value)}\n`);
}

/** The exit status only ever gets worse. */
export function raiseExitStatus(status: number): void {
  process.exitCode = Math.max(Number(process.exitCode ?? 0), status);
}

export function printFailure(message: string): void {
  process.stderr.write(`deltascope: ${escapeLine(message)}\n`);
  raiseExitStatus(EXIT.failed);
}

/** Like `write`, and waits for a slow reader, so that a long report does not pile up in memory. */
export async function writeAndDrain(text: string): Promise<void> {
  await new Promise((resolve) => process.stdout.write(escapeControlChars(text), resolve));
}
