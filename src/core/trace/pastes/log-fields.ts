/** What a log's line says of the payload in it: in its prefix, or in other members of its JSON record. */

const REQUEST_ID = {
  inPrefix: /(?:req(?:uest)?[_-]?id[=:] ?"?|\[req[- ])([\w-]{4,})/i,
  inRecord: /"(?:x-)?req(?:uest)?[_-]?id": ?"([\w-]{4,})"/i,
};
const ERROR_STATUS = {
  inPrefix: /\b(?:status(?:[_ ]?code)?[=:] ?"?|HTTP )([45]\d\d)\b/i,
  inRecord: /"status(?:_?code)?": ?"?([45]\d\d)\b/i,
};

/** `data` is the payload, whose own members do not count. */
export function findRequestId(line: string, data: string): string | undefined {
  return findField(REQUEST_ID, line, data);
}

export function findErrorStatus(line: string, data: string): number | undefined {
  const status = findField(ERROR_STATUS, line, data);
  return status === undefined ? undefined : Number(status);
}

function findField({ inPrefix, inRecord }: typeof REQUEST_ID, line: string, data: string): string | undefined {
  const brace = line.indexOf("{");
  if (brace !== 0) return inPrefix.exec(brace < 0 ? line : line.slice(0, brace))?.[1];
  return inRecord.test(data) ? undefined : inRecord.exec(line)?.[1];
}
