/** `NAME.request.json` for `NAME.sse`, `NAME.json` or any other `NAME.ext`. */
export function requestFileName(traceName: string): string | undefined {
  return /\.request\.json$/i.test(traceName) ? undefined : `${traceName.replace(/\.[^./\\]*$/, "")}.request.json`;
}
