export { parserNames } from "./catalogue";
export { ParseLog, type Rejection, type Span, type SpanKind } from "./log";
export { type ParsedMessage, parseMessage } from "./message";
export { createParser } from "./parser";
