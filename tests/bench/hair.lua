-- The strands that hair.py writes.
require "shaking_head"({ strands = "strands.tfx" }, { 0, 0, 0 })
