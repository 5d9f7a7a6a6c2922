# Three stages for each dataset in params.yaml. The flows run them; `dvc repro` does too.
stages:
  scan:
    foreach: ${datasets}
    do:
      desc: List the source files, with the settings and the code that read them.
      cmd: python -m footfall.data.stages scan ${key}
      always_changed: true
      outs:
        - data/datasets/${key}/inventory.json: {cache: false}

  ingest:
    foreach: ${datasets}
    do:
      desc: Read the sources into the canonical form of their kind.
      cmd: python -m footfall.data.stages ingest ${key}
      deps:
        - data/datasets/${key}/inventory.json
      outs:
        - data/datasets/${key}/content
        - data/datasets/${key}/notes.json: {cache: false}

  validate:
    foreach: ${datasets}
    do:
      desc: Check the content against its kind's contract.
      cmd: python -m footfall.data.stages validate ${key}
      deps:
        - data/datasets/${key}/content
      params:
        - data/datasets/${key}/inventory.json: [contracts]
      outs:
        - data/datasets/${key}/findings.json: {cache: false}
