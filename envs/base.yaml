# Rules that run no neural network. The wheels are those of a local run, so the results are too.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - av==18.1.1
      - filelock==4.7.0
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - numba==0.68.1
      - numpy==2.4.6
      - openai==3.77.0
      - opencv-python-headless==5.1.0.95
      - pillow==13.0.0
      - platformdirs==4.16.0
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - requests==2.34.2
      - scipy==1.17.1
      - tabulate==0.10.0
      - yt-dlp[default,deno]==2026.12.12
