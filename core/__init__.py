"""What passes between the stages, and the plumbing that they share.

Data: `dataset.Dataset`, `events.Events`, `layers.ProductLayer`, `layers.CustomerLayer`.
Building blocks: `ids.Ids`, `texts.Texts`, `links.Links`, `top_k.top_k_product`.
Storage: `artifact.Artifact`. Also `errors`, `progress`, `settings` and `threads`.

Import from the modules. This file imports nothing, so that the command line starts quickly.
"""
