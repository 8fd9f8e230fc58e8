import * as z from 'zod';

export const adoptSpec = z.object({
  from: z
    .enum(['Operator', 'Helm'])
    .describe("What runs the cluster of this name now: the opensearch.org operator, or OpenSearch's Helm chart."),
  hold: z.boolean().optional().describe('Take over the objects, but restart no node yet.'),
  undo: z.boolean().optional().describe('Give the cluster back, if no node has moved to our pod template.'),
});
export type AdoptSpec = z.infer<typeof adoptSpec>;

export const adoptionStage = z.enum(['Checking', 'TakingOver', 'Owned', 'Moving', 'Complete', 'GivingBack', 'Undone']);
export type AdoptionStage = z.infer<typeof adoptionStage>;

export const ADOPTING = 'Adopting';
export const ADOPTION_REFUSED = 'AdoptionRefused';
export const ADOPTION_UNDONE = 'AdoptionUndone';
