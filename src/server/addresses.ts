// The addresses that front ends give out.
import type { Settings } from "../settings/settings.js";

/** Where people reach this server: its public address, or else the one that a request came to. */
export const originOf = ({ server }: Pick<Settings, "server">, requestUrl: string): string =>
  server.publicUrl ?? new URL(requestUrl).origin;

export const encodePath = (path: string): string => path.split("/").map(encodeURIComponent).join("/");

export const pageUrl = (origin: string, taskId: string): string => `${origin}/tasks/${taskId}`;

export const fileUrl = (origin: string, taskId: string, path: string): string =>
  `${origin}/v1/tasks/${taskId}/files/${encodePath(path)}`;
