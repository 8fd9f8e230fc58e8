const QUANTITY = /^([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)(?:([KMGTPE])i|([numkMGTPE]))?$/;

/**
 * The bytes in a Kubernetes quantity such as `1.5Gi` or `500M`, rounded up as the API server rounds them.
 * The client library's `quantityToScalar` throws on a fraction.
 */
export function bytes(quantity: string | number): number {
  const [, amount, binary, decimal] = QUANTITY.exec(String(quantity).trim()) ?? [];
  if (!amount) throw new Error(`"${quantity}" is not a quantity such as 512Mi, 1.5Gi or 10G.`);
  if (binary) return Math.ceil(Number(amount) * 1024 ** ('KMGTPE'.indexOf(binary) + 1));
  const scaled = Number(amount) * 1000 ** ('num kMGTPE'.indexOf(decimal ?? ' ') - 3);
  // In floating point 1.1 × 10⁹ is a little more than 1,100,000,000, which must not round up.
  return Math.ceil(Number(scaled.toPrecision(15)));
}
