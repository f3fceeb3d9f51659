/** The repository that a task was given. */
export interface Repository {
  /** The folder or the URL, without credentials. */
  source: string;
}
