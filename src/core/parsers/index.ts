export { parserNames } from "./catalogue";
export { type Detection, detectFormats } from "./detect";
export { type ServerFlags, serverFlags } from "./flags";
export type { Formats } from "./format";
export { type ParsedSpan, ParseLog, type Rejection } from "./log";
export { leakMarkers } from "./markers";
export { cutByCharacters, cutByWords, type ParsedMessage, parseMessage } from "./message";
export { createParser } from "./parser";
export { streamAsSse } from "./sse";
