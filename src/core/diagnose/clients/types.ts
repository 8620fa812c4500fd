import type { JsonObject } from "../../json/values";
import type { Message } from "../message";

/** A response that is served to a library instead of a network response. */
export interface Feed {
  /** The id of its API. */
  api: string;
  stream: boolean;
  status: number;
  contentType: string;
  /** One for each event. */
  pieces: string[];
  /** The connection was lost after the last piece. */
  isTruncated: boolean;
  request: JsonObject;
  toolNames: string[];
}

export interface ClientError {
  name: string;
  message: string;
  /** The last event that the library had been given. */
  event: number;
  /** False if the library returned the error as data and continued. */
  isThrown: boolean;
}

/** What an application would have received. */
export interface ClientResult {
  message?: Message;
  finishReason?: string;
  /** The first error. */
  error?: ClientError;
}

export interface Job {
  client: string;
  feed: Feed;
}

/** What the child process sends: the number of each event before it is served, and then the result. */
export type Reply = number | ClientResult;

/** Calls a library as an application would. It may throw, and calls `report` for errors that arrive as data. */
export type Client = (feed: Feed, serve: typeof fetch, report: (error: unknown) => void) => Promise<ClientResult>;

/** The library hung or ran out of memory. */
export interface Stall {
  stalledAt: number;
}

/** Runs jobs where a library can neither block nor log. */
export interface ClientRunner {
  run(job: Job, signal?: AbortSignal): Promise<ClientResult | Stall>;
}

/** Never resolved: every request goes to the `fetch` that a client is given. */
export const BASE_URL = "http://deltascope.invalid/v1";
