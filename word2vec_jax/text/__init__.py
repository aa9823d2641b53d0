"""From a corpus's files to text: sources, records, line handling and spelling."""
