from entropy_assets.cli import main

main(prog_name="entropy-assets")
