from . import html_pages as html_pages
from . import parquet as parquet
from . import warc as warc
