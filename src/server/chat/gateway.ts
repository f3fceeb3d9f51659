import type { Services } from "../../tasks/services.js";

export async function runChats(_services: Services, _signal: AbortSignal): Promise<void> {}
