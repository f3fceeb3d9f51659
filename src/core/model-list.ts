/** The models that a task can name. */
export interface ModelList {
  /** `id` is what tasks call it, and `name` what its endpoint does. */
  models: { id: string; name: string; isDefault: boolean }[];
}
