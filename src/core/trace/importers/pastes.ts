import stripAnsi from "strip-ansi";
import type { Importer, Source, TraceSink } from "../types";

/** The forms mix freely, as a repr in a log in a Markdown fence, so each only names what the one reader reads. */
function paste(form: string, sign: RegExp): Importer {
  return {
    form,
    claims: (head) => sign.test(stripAnsi(head)),
    read: async (source: Source, sink: TraceSink): Promise<void> =>
      (await import("../pastes/paste")).readPaste(source, sink),
  };
}

/** In the order they are asked. The last claims anything. */
export const PASTES: readonly Importer[] = [
  paste("curl output", /^(?:[\d:.]* ?< )?HTTP\/[\d.]+ \d{3}|^ *% Total +% Received/m),
  paste("terminal session", /(?:^|[$#%>❯] )(?:curl(?:\.exe)?|Invoke-WebRequest|Invoke-RestMethod) /m),
  paste("Markdown excerpt", /^(?:```|~~~|> )/m),
  paste("log", /^.{0,80}?(?:\d\d:\d\d:\d\d|\b(?:DEBUG|INFO)\b|\S +\| ).{0,200}?[{(]/m),
  paste("Python bytes", /^b['"]/m),
  paste("Python repr", /\b[A-Z][\w[\]]{0,80}\(\s*\w+=|\bchoices=\[/),
  paste("Python dicts", /\{\s*'\w+': /),
  paste("events without their framing", /^\s{0,80}data: ?\{/m),
  paste("Node.js console output", /\{\s+\w+: /),
  paste("printed JSON", /^[\s[]*\{\s*"/),
  paste("pasted text", /^/),
];
