import { expect, it } from "vitest";
import { credentialsIn } from "../../../src/core/trace/credentials";

it.each([
  [{ headers: [["Authorization", "Bearer sk-1"]] }, ["sk-1"]],
  [{ headers: [["Authorization", `Basic ${btoa("me:p:w")}`]] }, [btoa("me:p:w"), "p:w"]],
  [{ headers: [["Cookie", "theme=dark; sid=a1b2c3d4e5"]] }, ["a1b2c3d4e5"]],
  [{ url: "https://me:p%40ss@host/v1?api-key=k1&api-version=2" }, ["k1", "p%40ss", "p@ss"]],
  [{ headers: [["session_id", "0199-repeated-as-cache-key"]] }, []],
  [{ headers: [["api-key", "[redacted]"]] }, []],
])("finds the credentials of %j", (request, credentials) => {
  expect(credentialsIn(request)).toEqual(credentials);
});
