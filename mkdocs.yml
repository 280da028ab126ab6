site_name: Kumite
site_description: Train, watch and fight fighting-game AI.
site_dir: build/manual
hooks: [tools/manual_reference.py]
watch: [CHANGELOG.md]

theme:
  name: material
  font: false  # it would come from another host
  logo: images/icon.png
  favicon: images/icon.png
  palette: {scheme: slate, primary: custom, accent: custom}
  features:
    - content.code.copy
    - navigation.footer
    - search.highlight
extra_css: [style.css]
# Source maps, the README's clip and the search for other languages would only make the app larger.
exclude_docs: |
  *.map
  /images/fight.gif
  /assets/javascripts/lunr/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

plugins:
  - search:
      separator: '[\s\-,:=\[\]()"`/]+|\.(?!\d)'
  - mkdocstrings:
      enable_inventory: false
      handlers:
        python:
          options:
            heading_level: 3
            members_order: source
            filters: ["!^_"]
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false

markdown_extensions:
  - toc: {permalink: true, toc_depth: 3}
  - pymdownx.highlight
  - pymdownx.superfences

nav:
  - Home: index.md
  - Installing: installing.md
  - Tutorials:
      - For a player: tutorials/player.md
      - For a bot author: tutorials/bot-author.md
      - For a researcher: tutorials/researcher.md
  - Play:
      - playing.md
      - practice.md
      - dojo.md
      - champions.md
      - variants.md
  - Review:
      - replays.md
      - coach.md
      - statistics.md
      - export.md
      - storage.md
  - Make an agent:
      - writing-a-bot.md
      - agents.md
      - models.md
      - sandbox.md
      - language-models.md
  - Train:
      - training.md
      - imitation.md
      - exploits.md
      - dojo-benchmark.md
      - python.md
      - environments.md
      - observations.md
      - rllib.md
      - style-transfer.md
      - moving-from-diambra.md
  - Compete:
      - tournaments.md
      - ratings.md
      - publishing.md
      - broadcast.md
      - hub.md
  - Other games:
      - roms.md
      - game-files.md
      - stable-retro.md
      - plugins.md
      - engines.md
  - Reference:
      - command-line.md
      - reference/commands.md
      - reference/python.md
      - reference/settings.md
      - reference/keys.md
      - reference/game-file-keys.md
      - input-files.md
      - dojo-characters.md
      - achievements.md
  - The project:
      - changelog.md
      - what-has-been-run.md
      - benchmarks.md
      - architecture.md
      - dojo-art.md
