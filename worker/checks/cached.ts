interface Policy {
  /** The value is out of date once this changes. */
  key?: string;
  /** A value that is out of date, or a failure, is kept for this long. */
  minAgeMs?: number;
  /** A value is out of date at this age, whatever the key. */
  maxAgeMs?: number;
}

/** Returns a function that calls `read` only when its policy says so. After a failed read, it gives `undefined`. */
export function cached<T>(report: (error: unknown) => void) {
  let last: { key?: string; at: number; value: Promise<T | undefined>; failed?: boolean } | undefined;
  return ({ key, minAgeMs = 0, maxAgeMs = Infinity }: Policy, read: () => Promise<T>) => {
    const age = Date.now() - (last?.at ?? 0);
    if (last && (age < minAgeMs || (!last.failed && last.key === key && age < maxAgeMs))) return last.value;
    const next: NonNullable<typeof last> = {
      key,
      at: Date.now(),
      value: read().catch((error: unknown) => {
        next.failed = true;
        report(error);
        return undefined;
      }),
    };
    last = next;
    return next.value;
  };
}
