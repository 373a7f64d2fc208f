"""The rule language: from text to checked, stratified rules. `compiler` lists the stages."""
