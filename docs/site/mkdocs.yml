# gen/site adds the navigation to this, and writes it beside the pages.
site_name: libmxnet
docs_dir: pages
use_directory_urls: false
not_in_nav: /source/
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
theme:
  name: material
  font: false # the theme's own come from another host
  icon: {logo: material/graph-outline}
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}
  features:
    - content.code.copy
    - content.tabs.link
    - navigation.indexes
    - navigation.prune
    - navigation.tabs
extra_css: [site.css]
plugins:
  - search:
      # `box_nms` finds `_contrib_box_nms`.
      separator: '[\s\-,:!=\[\]()"/.]+|\b_(?:(?:contrib|image|linalg|np[ix]?|random|sparse)_)?'
markdown_extensions:
  - attr_list
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - pymdownx.tabbed: {alternate_style: true}
  - toc:
      permalink: true
      toc_depth: 2
      # The anchors that a repository host makes.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}
