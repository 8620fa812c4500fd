import type { JsonObject } from "../../json/values";
import type { Api } from "../../shapes/apis";
import type { Message } from "../message";

export type ClientId = "openai" | "ai";

/** An answer, ready to be served to a library in place of the network. */
export interface Feed {
  api: Api;
  stream: boolean;
  status: number;
  contentType: string;
  /** One for each event. */
  pieces: string[];
  /** The connection was cut after the last piece. */
  isCut: boolean;
  request: JsonObject;
  toolNames: string[];
}

export interface ClientError {
  name: string;
  message: string;
  /** The last event that the library had been given. */
  event: number;
  /** Else it was handed over as data, and the library went on. */
  isThrown: boolean;
}

/** What an application would have got. */
export interface Result {
  message?: Message;
  finishReason?: string;
  /** The first one. */
  error?: ClientError;
}

export interface Job {
  client: ClientId;
  feed: Feed;
}

/** What the child process sends: the number of each event before it is served, and then the result. */
export type Reply = number | Result;

/** Calls a library as an application would. It may throw, and tells `report` of errors that come as data. */
export type Client = (feed: Feed, serve: typeof fetch, report: (error: unknown) => void) => Promise<Result>;

/** Never resolved: every request goes to the `fetch` that a client is given. */
export const BASE_URL = "http://deltascope.invalid/v1";
