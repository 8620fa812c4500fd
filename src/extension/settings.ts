import * as vscode from "vscode";
import * as z from "zod";

/** Settings are typed by hand, so a wrong value falls back to the default. */
const settings = z.object({
  mutedRules: z.array(z.string()).catch([]),
});

export type Settings = z.infer<typeof settings>;

export function readSettings(): Settings {
  const section = vscode.workspace.getConfiguration("deltascope");
  return settings.parse(Object.fromEntries(Object.keys(settings.shape).map((key) => [key, section.get(key)])));
}
