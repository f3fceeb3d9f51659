export type MemoryAccess = object;
