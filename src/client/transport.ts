import { codeOf, messageOf, rootCause } from "../core/errors.js";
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

/** Only a page has an origin that a path can go on from. */
const isAddress = (url: unknown): boolean =>
  typeof url === "string" && (/^\s*https?:\/\//i.test(url) || ("location" in globalThis && !url.includes(":")));

/** Node's "fetch failed" names neither the address nor the cause. */
function reach(url: string, path: string, init: RequestInit): Promise<Response> {
  return fetch(url + path, init).catch((error) => {
    if (init.signal?.aborted || !(error instanceof TypeError) || !error.cause) throw error;
    const root = rootCause(error);
    throw new TypeError(`No answer from Tenax at ${url}: ${messageOf(root) || codeOf(root)}`, { cause: error.cause });
  });
}

export class Transport {
  private readonly url: string;

  constructor(private readonly options: ClientOptions) {
    if (!isAddress(options?.url))
      throw new TypeError('The client needs the server\'s address, as in { url: "http://127.0.0.1:7380" }.');
    this.url = options.url.replace(/\/$/, "");
  }

  async json<T>(method: string, path: string, body?: object, headers: Record<string, string> = {}): Promise<T> {
    const content = body && { body: JSON.stringify(body), headers: { ...headers, "content-type": "application/json" } };
    return this.read(path, { method, ...content });
  }

  async read<T>(path: string, init: Sent): Promise<T> {
    const answer = tryParseJson(await (await this.request(path, init)).text());
    if (answer === undefined) throw new Error(`${this.url} did not answer as Tenax's API does. Check the address.`);
    return answer as T;
  }

  async request(path: string, init: Sent = {}): Promise<Response> {
    const { token, fetch: send } = this.options;
    const { url } = this;
    const options = {
      ...init,
      headers: { ...init.headers, ...(token !== undefined && { authorization: `Bearer ${token}` }) },
    } as RequestInit;
    const response = await (send ? send(new Request(url + path, options)) : reach(url, path, options));
    if (response.ok) return response;
    const problem = tryParseJson(await response.text());
    const detail = isObject(problem) && problem.detail;
    throw new ApiError(response.status, String(detail || `${url} answered ${response.status}.`));
  }
}
