/** The prefixes of the node and cluster settings that a rehearsal's copy does not take from its cluster. */
const WITHHELD = Object.values({
  reachOtherSystems: [
    'cluster.remote.',
    'search.remote.',
    'discovery.',
    'cluster.remote_store.',
    'node.attr.remote_',
    'plugins.security.audit.',
    'telemetry.',
  ],
  identifyTheCluster: [
    'plugins.security.authcz.admin_dn',
    'plugins.security.nodes_dn',
    'plugins.security.ssl.http.pem',
    'plugins.security.ssl.transport.pem',
  ],
  stopOneNodeFromHoldingEverything: [
    'cluster.blocks.',
    'cluster.max_shards_per_node',
    'cluster.routing.allocation.',
    'gateway.expected_data_nodes',
    'gateway.recover_after_data_nodes',
    'node.search.cache.',
  ],
}).flat();

export const isWithheld = (key: string) => WITHHELD.some((prefix) => key.startsWith(prefix));
