title: "Topics and word senses from unlabelled text"
description: >-
  Trains a `sense_topics` pipeline and shows its topics and senses. The default corpus is the
  sample of Wikipedia that comes with Gensim, so nothing is downloaded. For your own text:
  `spacy project run all . --vars.text "my reviews.xlsx" --vars.word battery`.

vars:
  # A file, a folder or a pattern, in any format that `sensetopic inspect` reads.
  text: "sample:wikipedia"
  # The column that holds the text, if `sensetopic inspect` cannot tell.
  text_column: ""
  # More flags for reading and for training. On the command line, begin the value with a space,
  # or spaCy takes it for a flag of its own: --vars.train_flags " --phrases --no-examples".
  read_flags: ""
  train_flags: ""
  lang: "en"
  topics: 50
  # The word whose senses are shown.
  word: "apollo"
  corpus: "corpus/texts.jsonl"
  model: "training/model"
  report: "training/report.html"

directories: ["assets"]

workflows:
  all:
    - prepare
    - train
    - coherence
    - senses
    - report

# spaCy joins two neighbouring list items that are bare variables into one, so no list has two.
commands:
  - name: prepare
    help: "Gather the text into one clean JSON Lines file."
    script:
      - 'python -m spacy_sensetopic prepare "${vars.text}" --text-column "${vars.text_column}" --output "${vars.corpus}" ${vars.read_flags}'
    outputs: ["${vars.corpus}"]
    # A pattern cannot be a dependency, so an edited input would otherwise go unnoticed.
    no_skip: true

  - name: train
    help: "Learn topics and senses. Skipped if the text and settings are unchanged, unless --force."
    script:
      - 'python -m spacy_sensetopic train "${vars.corpus}" --output "${vars.model}" --lang ${vars.lang} --topics ${vars.topics} ${vars.train_flags}'
    deps: ["${vars.corpus}"]
    outputs: ["${vars.model}"]

  - name: coherence
    help: "Show the topics, and score their coherence on the text."
    script:
      - 'python -m spacy_sensetopic coherence "${vars.model}" "${vars.corpus}"'
    deps: ["${vars.model}"]

  - name: senses
    help: "Show the senses of a word, or the most ambiguous words if the text lacks it."
    script:
      - 'python -m spacy_sensetopic senses "${vars.model}" "${vars.word}" --missing-ok'
    deps: ["${vars.model}"]

  - name: report
    help: "Write the topics and senses as one HTML file that works offline."
    script:
      - 'python -m spacy_sensetopic report "${vars.model}" --output "${vars.report}"'
    deps: ["${vars.model}"]
    outputs: ["${vars.report}"]
    # Its last line says where the file is, and a newer release may draw it differently.
    no_skip: true
