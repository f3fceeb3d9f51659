import { SetupError } from "../core/errors.js";
import type { S3Settings } from "../core/s3.js";

const FORM = /^(?:s3:\/|(https?:\/\/[^/?#@\s]+))\/([\w.-]+)(?:\/([^?#\s]*))?$/;

export function readS3(env: (name: string) => string | undefined): S3Settings | undefined {
  const url = env("TENAX_S3_URL");
  if (url === undefined) return undefined;
  const [, endpoint, bucket, path = ""] = FORM.exec(url) ?? [];
  // The value is not shown, because a password may be what is wrong with it.
  if (!bucket || !URL.canParse(url))
    throw new SetupError(
      "TENAX_S3_URL must be s3://BUCKET for AWS, or https://HOST/BUCKET for another server, with no key in it. A folder may follow.",
    );
  // Bedrock reads AWS's variables too, and may need another key.
  const family = env("TENAX_S3_ACCESS_KEY_ID") ? "TENAX_S3" : "AWS";
  const [accessKeyId, secretAccessKey] = [env(`${family}_ACCESS_KEY_ID`), env(`${family}_SECRET_ACCESS_KEY`)];
  const credentials =
    accessKeyId && secretAccessKey
      ? { accessKeyId, secretAccessKey, sessionToken: env(`${family}_SESSION_TOKEN`) }
      : undefined;
  // Only on AWS is there a role to look for.
  if (!credentials && (endpoint || accessKeyId))
    throw new SetupError(`TENAX_S3_URL needs a key. Set ${family}_ACCESS_KEY_ID and ${family}_SECRET_ACCESS_KEY.`);
  const prefix = path.split("/").flatMap((name) => (name ? `${name}/` : []));
  const region = env("TENAX_S3_REGION") ?? env("AWS_REGION") ?? env("AWS_DEFAULT_REGION") ?? "us-east-1";
  return { url, endpoint, bucket, prefix: prefix.join(""), region, credentials };
}
