# scripts/manual copies this into build/manual, beside the pages, which keep the places that they have in the checkout.
site_name: texelink
docs_dir: pages
site_dir: site
use_directory_urls: false

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

extra_css: [manual.css]

plugins:
  - search:
      # So that "adopt" finds Context::adopt().
      separator: '[\s\-:.,()<>/]+'

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

not_in_nav: |
  /samples/
  /assets/

nav:
  - Overview: README.md
  - Learning:
      - docs/tutorial.md
      - docs/concepts.md
  - The library:
      - docs/library.md
      - docs/renderer.md
      - docs/scenes.md
      - docs/integration.md
      - docs/wrapping.md
      - docs/in-queue.md
      - docs/cuda-code.md
      - docs/tensors.md
      - docs/screenshots.md
      - docs/live.md
  - Python:
      - First steps: docs/python.md
      - Images and kernels: docs/python-kernels.md
      - Scenes: docs/python-scenes.md
      - Installing: docs/python-install.md
  - Writing kernels:
      - docs/kernels.md
      - Engine formats: docs/formats.md
      - docs/narrow-formats.md
      - sad and HSAIL: docs/hsail.md
      - CUDA against Vulkan: docs/cuda-vs-vulkan.md
  - The program:
      - docs/viewer.md
      - docs/captures.md
      - docs/gallery.md
      - docs/command-line.md
  - Reference:
      - docs/api.md
      - docs/names.md
      - docs/files.md
      - docs/gltf.md
      - docs/gpus.md
      - docs/troubleshooting.md
      - CHANGELOG.md
  - How it works:
      - docs/interop.md
      - docs/cpu-executor.md
      - docs/texture-unit.md
      - docs/verification.md
      - docs/performance.md
      - docs/development.md
