export interface S3Settings {
  /** As it was given. It has no password. */
  url: string;
  /** Default: AWS. */
  endpoint?: string;
  bucket: string;
  /** Empty, or with a slash at its end. */
  prefix: string;
  region: string;
  /** Default: AWS's own search, which finds a profile or the machine's role. */
  credentials?: { accessKeyId: string; secretAccessKey: string; sessionToken?: string };
}
