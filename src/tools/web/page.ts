export interface PageInput {
  bytes: Buffer;
  url: string;
  contentType: string;
}

export interface Page {
  title: string;
  text: string;
  /** Where the page forwards its reader. */
  refresh?: string;
  needsScripts?: boolean;
}
