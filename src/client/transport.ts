import { isObject, tryParseJson } from "../core/json.js";

/** The server's refusal. Its message names the cause. */
export class ApiError extends Error {
  override readonly name = "ApiError";

  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** The same request would get the same answer. Any other failure may pass. */
export const isRefusal = (error: unknown): error is ApiError =>
  error instanceof ApiError && error.status < 500 && error.status !== 408 && error.status !== 429;

export interface ClientOptions {
  url: string;
  /** The web page has none: its cookie stands for it. */
  token?: string | undefined;
  fetch?(request: Request): Response | Promise<Response>;
}

/** A list is given as the same name several times. What is undefined is left out. */
export function queryOf(values: object): URLSearchParams {
  return new URLSearchParams(
    Object.entries(values).flatMap(([name, value]) =>
      [value ?? []].flat().map((each): [string, string] => [name, String(each)]),
    ),
  );
}

export const taskPath = (...parts: string[]): string => `/v1/tasks/${parts.map(encodeURIComponent).join("/")}`;

/** Node takes any bytes as a body, where a browser's types leave out those in shared memory. */
type Sent = Omit<RequestInit, "body"> & { body?: string | Uint8Array };

export class Transport {
  constructor(private readonly options: ClientOptions) {}

  async json<T>(method: string, path: string, body?: object, headers: Record<string, string> = {}): Promise<T> {
    const content = body && { body: JSON.stringify(body), headers: { ...headers, "content-type": "application/json" } };
    return (await (await this.request(path, { method, ...content })).json()) as T;
  }

  async request(path: string, init: Sent = {}): Promise<Response> {
    const { token, fetch: send } = this.options;
    const url = this.options.url.replace(/\/$/, "");
    const options = {
      ...init,
      headers: { ...init.headers, ...(token !== undefined && { authorization: `Bearer ${token}` }) },
    } as RequestInit;
    const response = await (send ? send(new Request(url + path, options)) : fetch(url + path, options));
    if (response.ok) return response;
    const problem = tryParseJson(await response.text());
    const detail = isObject(problem) && problem.detail;
    throw new ApiError(response.status, String(detail || `${url} answered ${response.status}.`));
  }
}
