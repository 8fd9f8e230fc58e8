apiVersion: opensearch-operator.io/v1
kind: OpensearchIndex
metadata:
  name: products
spec:
  opensearchCluster:
    name: shop
  name: products
  settings:
    number_of_replicas: 0
    analysis:
      filter:
        same_meaning: { type: synonym, synonyms_path: synonyms/synonyms.txt }
      analyzer:
        titles: { tokenizer: standard, filter: [lowercase, same_meaning] }
  mappings:
    properties:
      title: { type: text, analyzer: titles }
