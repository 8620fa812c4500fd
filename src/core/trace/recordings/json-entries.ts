import { decodeLatin1 } from "../../util/bytes";
import { countLineBreaks } from "../lines";
import type { Source } from "../types";
import { EntryScan, unreadable } from "./json-entry";
import type { RecordingEntry } from "./types";

const LIST = /"(?:entries|(?:http_)?interactions)"\s{0,64}:\s{0,64}\[/g;
const ITEM_OR_END = /[{\]]/g;
/** Members that recorders put first in an entry. Within a string their quotes would be escaped. */
const ENTRY_AFTER_DAMAGE =
  /\{\s{0,128}"(?:startedDateTime|pageref|request|cache|_id|_initiator|_connectionId|_fromCache)"/g;
const LONGEST_MATCH = 160;

/** The entries of a HAR or a JSON cassette. After a broken one it looks for the start of the next. */
export async function* jsonEntries(source: Source): AsyncIterable<RecordingEntry> {
  let wanted = LIST;
  let scan: EntryScan | undefined;
  let rest = "";
  let sawList = false;
  let offset = 0;
  let line = 1;
  for await (const piece of source.pieces()) {
    // One character a byte, so that the scanner's offsets are the file's.
    const text = rest + decodeLatin1(piece);
    let at = 0;
    const advance = (to: number): void => {
      line += countLineBreaks(text, at, to);
      at = to;
    };
    while (at < text.length) {
      if (scan) {
        advance(scan.scanner.scan(text, at));
        if (!scan.isOver) break;
        yield scan.entry(line);
        wanted = scan.scanner.status === "complete" ? ITEM_OR_END : ENTRY_AFTER_DAMAGE;
        scan = undefined;
      }
      wanted.lastIndex = at;
      const found = wanted.exec(text);
      if (!found) {
        advance(Math.max(at, text.length - LONGEST_MATCH));
        break;
      }
      advance(found.index);
      sawList = true;
      if (text[at] === "{") scan = new EntryScan(offset + at, line);
      else wanted = wanted === LIST ? ITEM_OR_END : LIST;
    }
    rest = text.slice(at);
    offset += at;
  }
  if (scan) yield scan.entry(line);
  else if (wanted === ITEM_OR_END || !sawList)
    yield unreadable(line, "The trace is truncated before the end of its list of entries.");
}
