import type { Role } from "./roles.js";

/** A smaller window is taken for a slip. */
export const LEAST_WINDOW = 1024;

/** The models that a task can name. */
export interface ModelList {
  /** `id` is what tasks call it, and `name` what its endpoint does. A model in a file has no `host`. */
  models: { id: string; name: string; isDefault: boolean; host?: string; roles: Role[]; fallbackFor: Role[] }[];
}

export interface ListedModel {
  name: string;
  /** The window that it is served with, where the server says. */
  window?: number;
}

export interface ModelEndpoint {
  address: string;
  /** Default: the key that Tenax already has for this address, if any. */
  apiKey?: string;
}

export type ModelChoice = ModelEndpoint & ListedModel;

/** What there is to know before choosing the default model. */
export interface ModelSetup {
  file: string;
  /** The default model now. One in a file has no address. */
  current: { address?: string; name?: string };
  /** The variables that win over the file, by what they fix. */
  overruled: { address?: string; name?: string };
  /** The addresses for which Tenax has a key. With no `variable`, it is in the file. */
  keys: { address: string; variable?: string }[];
  /** Those that answer on this machine. */
  servers: { address: string; models: ListedModel[] }[];
  /** A worker in another process reads the file only when it starts. */
  hasWorker: boolean;
}
