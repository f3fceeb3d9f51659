// The one way to the server: the public API's own client, with the cookie in place of a token.
import { QueryClient } from "@tanstack/react-query";
import { ApiError, TenaxClient } from "@tenax/client";
import { commonWords } from "./common-words";
import { Store } from "./store";
import { language } from "./words";

/** What a server that is starting answers, or a proxy in front of one that is down. */
const AWAY = [502, 503, 504];

export const connection = new Store<"up" | "down" | "signed out">("up");

/** No answer came. The request may or may not have been carried out. */
class Unreachable extends Error {
  constructor() {
    super(commonWords[language.get()].unreachable);
  }
}

/** `fetch`, keeping track of the connection. */
async function send(request: Request): Promise<Response> {
  const response = await fetch(request).catch((error) => {
    if (request.signal.aborted) throw error;
  });
  if (!response || AWAY.includes(response.status)) {
    if (connection.get() === "up") connection.set("down");
    throw new Unreachable();
  }
  connection.set(response.status === 401 ? "signed out" : "up");
  return response;
}

export const api = new TenaxClient({ url: location.origin, fetch: send });
export const apiWith = (token: string) => new TenaxClient({ url: location.origin, token, fetch: send });

export const queries = new QueryClient({
  defaultOptions: {
    // A server on this machine is in reach of a browser that calls itself offline.
    queries: { retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

export const isNotFound = (error: unknown): boolean => error instanceof ApiError && error.status === 404;

export const encodedPath = (path: string): string => path.split("/").map(encodeURIComponent).join("/");

/** For links and images, which the browser fetches itself. */
export const taskUrl = (taskId: string, rest: string): string => `/v1/tasks/${encodeURIComponent(taskId)}/${rest}`;
export const fileUrl = (taskId: string, path: string): string => taskUrl(taskId, `files/${encodedPath(path)}`);
