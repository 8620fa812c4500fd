import { memoised } from "../../core/util/memo";
import { type Host, QUERIES } from "../../core/view/host";
import { TraceView } from "../../core/view/trace-view";
import { readSettings, type Settings } from "../settings";
import { actionsFor } from "./actions";
import type { TraceDocument } from "./document";

/** All that one panel may ask of the editor. */
export function hostFor(document: TraceDocument): Host {
  const viewWith = memoised(
    ({ inspection, knowledge }: TraceDocument, settings: Settings) => [
      inspection,
      knowledge.formats,
      JSON.stringify(settings),
    ],
    ({ inspection, knowledge }, settings) =>
      new TraceView(inspection, {
        muted: settings.mutedRules,
        schemaTarget: settings["schema.target"],
        formats: knowledge.formats,
      }),
  );
  const view = (): TraceView => viewWith(document, readSettings(document.uri));
  const queries = QUERIES.map((name) => [
    name,
    (...args: unknown[]): unknown => {
      const current = view();
      // JSON turns an omitted argument into null.
      return Reflect.apply(
        current[name],
        current,
        args.map((arg) => arg ?? undefined),
      );
    },
  ]);
  return { ...Object.fromEntries(queries), ...actionsFor(document, view) };
}
